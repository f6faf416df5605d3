/** Allocated buffers, their windows and leases, and one-sided operations. */
@NullMarked
package io.nm4j.core.protocol.rma;

import org.jspecify.annotations.NullMarked;
