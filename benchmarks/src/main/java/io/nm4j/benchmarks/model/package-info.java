/** What is measured, what it is judged by, and the suites that measure it. */
@NullMarked
package io.nm4j.benchmarks.model;

import org.jspecify.annotations.NullMarked;
