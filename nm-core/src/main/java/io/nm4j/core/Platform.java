package io.nm4j.core;

import io.nm4j.core.driver.Descriptors;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;

/**
 * All that an engine takes from the world outside it, so that a test can replace it.
 *
 * @param clock monotonic nanoseconds
 */
public record Platform(LongSupplier clock, RandomGenerator random, Descriptors descriptors) {}
