/** Access to native code: the restricted FFM calls, and thin wrappers of libc. */
@NullMarked
package io.nm4j.ffi;

import org.jspecify.annotations.NullMarked;
