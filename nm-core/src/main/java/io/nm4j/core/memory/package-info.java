/** Allocated buffers, the windows on them, and access to a peer's. */
@NullMarked
package io.nm4j.core.memory;

import org.jspecify.annotations.NullMarked;
