package io.nm4j.softhca;

import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.Gid;
import java.util.random.RandomGenerator;

/**
 * What one adapter needs from its environment: packet delivery, a clock and descriptors. The
 * adapter calls with its monitor held, and the fabric never calls back before returning.
 */
public interface Fabric {
  /** A level-triggered descriptor. */
  interface EventFd {
    int descriptor();

    void setReadable(boolean readable);

    void close();
  }

  /** Monotonic nanoseconds. */
  long now();

  /** Says that the present control call takes this long. Only a virtual clock counts it. */
  default void blockCaller(long nanos) {}

  /** {@link #now}, plus the time for which the caller has been blocked. */
  default long callerTime() {
    return now();
  }

  /** Whether a neighbour look-up for a RoCE address would be answered. */
  default boolean resolves(Gid neighbour) {
    return true;
  }

  /** Whether it holds packets back under load and drops none, so that senders need no window. */
  default boolean isLossless() {
    return false;
  }

  /** Runs a task after a delay. A fabric with a thread of its own holds the monitor meanwhile. */
  void schedule(long delayNanos, Runnable task);

  /** Like {@link #schedule}, after the short delay with which a device reacts to a doorbell. */
  void defer(Runnable task);

  /** Sends a packet, which may be lost. Called only while a task runs or a packet is received. */
  void transmit(Packet packet);

  /**
   * On a fabric that drops packets under load: how long a sender waits for a response before it
   * resends, ahead of its timeout and without counting a retry. Otherwise 0.
   */
  long earlyResendNanos();

  /** The source of memory keys. */
  RandomGenerator random();

  EventFd newEventFd();

  /** Starts delivering a multicast group's packets to the adapter. */
  void join(Gid group);

  void leave(Gid group);

  /** The port's settings, and so perhaps its addresses, have changed. */
  void portChanged(PortSettings before, PortSettings after);

  /** An open device of the adapter was closed. Called without the monitor. */
  void deviceClosed();
}
