/** What a suite of benchmarks implements, and where it records its results. */
@NullMarked
package io.nm4j.benchmarks.suite;

import org.jspecify.annotations.NullMarked;
