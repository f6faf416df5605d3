/** The command that runs the suites and writes their report. */
@NullMarked
package io.nm4j.benchmarks;

import org.jspecify.annotations.NullMarked;
