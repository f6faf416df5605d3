/** Decides what goes into a gate's next packet, and packs it. */
@NullMarked
package io.nm4j.core.strategy;

import org.jspecify.annotations.NullMarked;
