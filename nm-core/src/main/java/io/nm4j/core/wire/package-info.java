/** The bytes that nodes exchange: frames, packets and URLs. */
@NullMarked
package io.nm4j.core.wire;

import org.jspecify.annotations.NullMarked;
