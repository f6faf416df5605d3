package io.nm4j.shm;

import io.nm4j.core.driver.Link;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Chooses how much of its ring a writer uses before it wraps, and how large its packets are, by
 * timing the stream itself. Owned by the engine.
 *
 * <p>The best lap depends on the processor's caches and on where the two threads run, which can
 * change at any time. So the sampler keeps the fastest choice so far, and now and then tries one
 * other against it. Small packets always get the shortest lap, which touches the fewest pages.
 */
final class LapSampler {
  static final int SHORTEST_LAP = 256 << 10;

  /** A stretch of the ring with smaller packets, on average, is not a stream. */
  private static final int BULK_PACKET = 2 << 10;

  /** The least that is timed, so that neither the clock nor a full ring's slack matters. */
  private static final int SAMPLE_BYTES = 4 << 20;

  /** How many times a trial's bytes are sent with the best choice before the next trial. */
  private static final int TRIAL_SPACING = 32;

  /** The best choice's rate is the highest of late, since preemption only ever lowers one. */
  private static final double DECAY = 0.9;

  /** What a longer lap must gain, since it takes more of the caches from the program. */
  private static final double MARGIN = 1.1;

  private static final int NONE = -1;

  private record Choice(int lap, int packet) {}

  private final LongSupplier clock;
  private final List<Choice> choices = new ArrayList<>();
  private int best;
  private double bestRate;
  private int current;
  private int lastTried;

  /** The choice that the last trial displaced. It is tried next, since one sample may be luck. */
  private int displaced = NONE;

  private int trials;
  private long bytesUntilTrial;

  /** Whether the current choice has had one whole lap, which fills the caches as it needs them. */
  private boolean settled;

  private long sampleBegan;
  private long sampleBytes;

  LapSampler(int capacity, LongSupplier clock) {
    this.clock = clock;
    int shortest = Math.min(capacity, SHORTEST_LAP);
    choices.add(new Choice(shortest, Ring.MAX_PACKET));
    choices.add(new Choice(shortest, Link.PACKET_BYTES));
    for (int lap = 4 * shortest; lap < capacity && lap <= 16 * shortest; lap *= 2) {
      choices.add(new Choice(lap, Ring.MAX_PACKET));
    }
    if (capacity > shortest) {
      choices.add(new Choice(capacity, Ring.MAX_PACKET));
    }
  }

  int packetBytes() {
    return choices.get(current).packet;
  }

  /**
   * The writer has filled another {@link #SHORTEST_LAP} bytes with so many packets.
   *
   * @param lapBytes how far it is into the ring
   * @return whether it should wrap now
   */
  boolean shouldWrap(int lapBytes, int packets) {
    if (packets > SHORTEST_LAP / BULK_PACKET) {
      settled = false;
      return true;
    }
    if (lapBytes < choices.get(current).lap) {
      return false;
    }
    if (!settled) {
      settled = true;
      sampleBegan = clock.getAsLong();
      sampleBytes = 0;
    } else if ((sampleBytes += lapBytes) >= SAMPLE_BYTES) {
      long now = clock.getAsLong();
      sampled((double) sampleBytes / Math.max(1, now - sampleBegan));
      sampleBegan = now;
      sampleBytes = 0;
    }
    return true;
  }

  private void sampled(double rate) {
    int before = current;
    if (current == best) {
      bestRate = Math.max(rate, DECAY * bestRate);
      bytesUntilTrial -= sampleBytes;
      if (bytesUntilTrial <= 0) {
        current = displaced != NONE ? displaced : nextTrial();
      }
    } else {
      boolean won = weighted(rate, current, best) > weighted(bestRate, best, current);
      displaced = won && current != displaced ? best : NONE;
      if (won) {
        best = current;
        bestRate = rate;
      }
      current = best;
      // A new link tries the short laps soon. The longest costs most, and touches the most memory.
      bytesUntilTrial =
          (++trials < choices.size() - 2 || displaced != NONE ? 2 : TRIAL_SPACING)
              * (sampleBytes + choices.get(before).lap);
    }
    settled = current == before;
  }

  private double weighted(double rate, int choice, int other) {
    return choices.get(choice).lap > choices.get(other).lap ? rate / MARGIN : rate;
  }

  private int nextTrial() {
    do {
      lastTried = (lastTried + 1) % choices.size();
    } while (lastTried == best);
    return lastTried;
  }
}
