package io.nm4j.softhca.fabric;

import java.time.Duration;

/**
 * What a simulated fabric does to packets. Immutable. Chances are from 0 to 1, for each packet.
 *
 * @param reordering the chance that a packet is held for up to {@code holdNanos}, and overtaken
 * @param delayNanos the most that is added to a packet's latency, keeping its sender's order, and
 *     to the time that a device takes to start on a request
 */
public record Faults(
    double loss, double duplication, double reordering, long holdNanos, long delayNanos) {

  public static final Faults NONE = new Faults(0, 0, 0, 100_000, 0);

  public Faults withLoss(double chance) {
    return new Faults(chance, duplication, reordering, holdNanos, delayNanos);
  }

  /** The copy is held back as a reordered packet is. */
  public Faults withDuplication(double chance) {
    return new Faults(loss, chance, reordering, holdNanos, delayNanos);
  }

  public Faults withReordering(double chance, Duration longestHold) {
    return new Faults(loss, duplication, chance, longestHold.toNanos(), delayNanos);
  }

  public Faults withDelay(Duration longest) {
    return new Faults(loss, duplication, reordering, holdNanos, longest.toNanos());
  }
}
