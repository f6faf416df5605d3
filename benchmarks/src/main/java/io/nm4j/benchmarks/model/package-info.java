/** Measurements, their units, and the targets that they are compared with. */
@NullMarked
package io.nm4j.benchmarks.model;

import org.jspecify.annotations.NullMarked;
