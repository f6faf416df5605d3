/** Runs nm4j and its peers in turn on two cores of this host. */
@NullMarked
package io.nm4j.benchmarks.host;

import org.jspecify.annotations.NullMarked;
