/** Steps whole nodes on the simulated fabric. Internal. */
@NullMarked
package io.nm4j.test.simulation;

import org.jspecify.annotations.NullMarked;
