/** The duty cycle, and the threads that take turns to drive it. */
@NullMarked
package io.nm4j.core.progress;

import org.jspecify.annotations.NullMarked;
