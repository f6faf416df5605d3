/** The programs that run in the measured JVMs. */
@NullMarked
package io.nm4j.benchmarks.worker;

import org.jspecify.annotations.NullMarked;
