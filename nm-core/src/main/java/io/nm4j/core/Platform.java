package io.nm4j.core;

import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.progress.DescriptorPoller;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;

/**
 * All that an engine takes from the world outside it, so that a test can replace it.
 *
 * @param clock monotonic nanoseconds
 * @param beforeAllocation runs before each allocation whose size a peer or a user chooses, and may
 *     throw {@link OutOfMemoryError} in its place
 */
public record Platform(
    LongSupplier clock,
    RandomGenerator random,
    Descriptors descriptors,
    Runnable beforeAllocation) {
  /** A platform on which only the JVM refuses an allocation. */
  public Platform(LongSupplier clock, RandomGenerator random, Descriptors descriptors) {
    this(clock, random, descriptors, () -> {});
  }

  /** The real clock and descriptors, for one engine. */
  public static Platform system() {
    return new Platform(System::nanoTime, secureRandom(), new DescriptorPoller());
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
