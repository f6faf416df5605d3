package io.nm4j.core;

import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.TransientThreads;
import io.nm4j.core.progress.DescriptorPoller;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;

/**
 * All that an engine takes from the world outside it, so that a test can replace it.
 *
 * @param clock monotonic nanoseconds
 * @param beforeAllocation runs before each allocation whose size a peer or a user chooses, and may
 *     throw {@link OutOfMemoryError} in its place
 * @param elsewhere runs two tasks in turn, off the engine; the first may block
 */
public record Platform(
    LongSupplier clock,
    RandomGenerator random,
    Descriptors descriptors,
    Runnable beforeAllocation,
    BiConsumer<Runnable, Runnable> elsewhere) {
  /** Each may be blocked for a second on one absent host. */
  private static final Executor BLOCKING_CALLS = new TransientThreads("nm4j-resolve", 256);

  /** A platform on which only the JVM refuses an allocation. */
  public Platform(LongSupplier clock, RandomGenerator random, Descriptors descriptors) {
    this(clock, random, descriptors, () -> {}, Platform::onThread);
  }

  /** The real clock and descriptors, for one engine. */
  public static Platform system() {
    return new Platform(System::nanoTime, secureRandom(), new DescriptorPoller());
  }

  private static void onThread(Runnable first, Runnable second) {
    Runnable both =
        () -> {
          try {
            first.run();
          } finally {
            second.run();
          }
        };
    try {
      BLOCKING_CALLS.execute(both);
    } catch (RejectedExecutionException noThread) {
      both.run();
    }
  }

  /** Seeded once. The default generator reads a device on every use, on the progress thread. */
  private static SecureRandom secureRandom() {
    try {
      return SecureRandom.getInstance("DRBG");
    } catch (NoSuchAlgorithmException restrictedRuntime) {
      return new SecureRandom();
    }
  }
}
