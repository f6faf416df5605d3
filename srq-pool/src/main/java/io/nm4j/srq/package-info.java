/** A context's receive buffers, completion queue and completion channel. */
@NullMarked
package io.nm4j.srq;

import org.jspecify.annotations.NullMarked;
