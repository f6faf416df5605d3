/** DiSNI programs with no native library to build, and a reactive endpoint for them. */
@NullMarked
package io.nm4j.disni;

import org.jspecify.annotations.NullMarked;
