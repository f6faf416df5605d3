package io.nm4j.core.driver;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.time.Timers;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The engine's services to a driver. Used only by the thread that is calling that driver. */
public interface DriverHost {
  Settings settings();

  Counters counters();

  /** The only clock that a driver reads, so that tests can run it in virtual time. */
  Timers timers();

  /** The only source of randomness that a driver uses: secure in a node, seeded in a simulation. */
  RandomGenerator random();

  Descriptors descriptors();

  /** Runs a call that may block on another thread, and later runs {@code then} on the engine. */
  void offload(Runnable call, Runnable then);

  /** Reports a caller that was turned away for its credentials, or that turned this node away. */
  default void reportRefusal(String driver, String address, String reason) {}

  /** Whether the calling thread owns the engine now. Safe for any thread; meant for assertions. */
  boolean isEngineThread();

  /**
   * Offers the engine a link that a peer dialled, and that can carry packets now. The engine may
   * send on it before this returns.
   *
   * @return its listener, or null if the engine takes no more links and the driver must drop it
   */
  @Nullable LinkListener accept(Driver driver, Link link);
}
