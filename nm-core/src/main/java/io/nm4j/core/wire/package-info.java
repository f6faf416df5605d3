/** The formats of frames and URLs. */
@NullMarked
package io.nm4j.core.wire;

import org.jspecify.annotations.NullMarked;
