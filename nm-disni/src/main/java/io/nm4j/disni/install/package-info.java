/** Puts the provider, and stand-ins for DiSNI's native helpers, in place. */
@NullMarked
package io.nm4j.disni.install;

import org.jspecify.annotations.NullMarked;
