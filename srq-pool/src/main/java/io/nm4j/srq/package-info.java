/** The receive side of a context: its buffers, its completion queue and the wait for it. */
@NullMarked
package io.nm4j.srq;

import org.jspecify.annotations.NullMarked;
