/** The packets of the InfiniBand transport. */
@NullMarked
package io.nm4j.softhca.wire;

import org.jspecify.annotations.NullMarked;
