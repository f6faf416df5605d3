package io.nm4j.test.simulation;

import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.fabric.SimulatedFabric;
import io.nm4j.verbs.Port;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Cuts, flaps, slows and resets rails. A fault begins with a packet a few after the next, so that
 * it meets every step of every protocol. Each host's last port always works, so no gate need be
 * lost.
 */
final class RailFaults {
  private final SimulatedFabric fabric;
  private final SplittableRandom random;
  private final Duration timeout;
  private final List<Runnable> repairs = new ArrayList<>();
  private Runnable next;
  private int packetsUntilNext;

  RailFaults(SimulatedFabric fabric, SplittableRandom random, Duration timeout) {
    this.fabric = fabric;
    this.random = random;
    this.timeout = timeout;
  }

  /** Prepares a fault on one of a host's ports. */
  void prepare(Ports host, Ports peer) {
    int spare = host.adapters().size() - 1;
    packetsUntilNext = random.nextInt(1, 1 << random.nextInt(1, 7));
    if (spare == 0 || random.nextInt(4) == 0) {
      next = host.get(random.nextInt(spare + 1))::breakConnections;
      return;
    }
    Adapter port = host.get(random.nextInt(spare));
    next =
        switch (random.nextInt(3)) {
          case 0 -> () -> cut(port, peer);
          case 1 -> () -> flap(port);
          default -> () -> slow(port);
        };
  }

  void packetSent() {
    if (next != null && --packetsUntilNext == 0) {
      fabric.schedule(0, next);
      next = null;
    }
  }

  void end() {
    next = null;
    repairs.forEach(Runnable::run);
  }

  private void cut(Adapter port, Ports peer) {
    peer.adapters().forEach(other -> fabric.partition(port, other));
    repairLater(() -> peer.adapters().forEach(other -> fabric.heal(port, other)));
  }

  private void flap(Adapter port) {
    Ports.setState(port, Port.State.DOWN);
    repairLater(() -> Ports.setState(port, Port.State.ACTIVE));
  }

  private void slow(Adapter port) {
    fabric.setRate(port, Math.pow(10, random.nextDouble(8.5, 11)));
    repairLater(() -> fabric.setRate(port, Double.POSITIVE_INFINITY));
  }

  private void repairLater(Runnable repair) {
    repairs.add(repair);
    if (random.nextInt(4) > 0) {
      fabric.schedule(random.nextLong(timeout.toNanos() >> random.nextInt(10)), repair);
    }
  }
}
