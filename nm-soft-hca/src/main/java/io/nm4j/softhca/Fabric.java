package io.nm4j.softhca;

import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.Gid;
import java.util.random.RandomGenerator;

/**
 * What one adapter needs from the world: a wire, a clock and descriptors. The adapter calls with
 * its monitor held, and the fabric never calls back before returning.
 */
public interface Fabric {
  /** A level-triggered descriptor. */
  interface Signal {
    int descriptor();

    void setReadable(boolean readable);

    void close();
  }

  /** Monotonic nanoseconds. */
  long now();

  /** Runs a task after a delay. A fabric with a thread of its own holds the monitor meanwhile. */
  void schedule(long delayNanos, Runnable task);

  /** Like {@link #schedule}, after the moment that a device takes to get to its work. */
  void soon(Runnable task);

  /** Sends a packet, which may be lost. Called only while a task runs or a packet is received. */
  void transmit(Packet packet);

  /**
   * On a fabric that drops packets under mere load: the silence after which a sender should try
   * again ahead of its timeout, at no cost in retries. Otherwise 0.
   */
  long earlyResendNanos();

  /** The source of memory keys. */
  RandomGenerator random();

  Signal newSignal();

  /** Starts bringing a multicast group's packets to the adapter. */
  void join(Gid group);

  void leave(Gid group);

  /** The port's settings, and so perhaps its addresses, have changed. */
  void portChanged(PortSettings before, PortSettings after);

  /** An opening of the adapter was closed. Called without the monitor. */
  void deviceClosed();
}
