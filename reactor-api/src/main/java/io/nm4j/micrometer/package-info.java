/** Publishes a node's counters to Micrometer, which only a user of this package needs. */
@NullMarked
package io.nm4j.micrometer;

import org.jspecify.annotations.NullMarked;
