/** Answers {@code nm4j ping} and {@code nm4j stat}. */
@NullMarked
package io.nm4j.status;

import org.jspecify.annotations.NullMarked;
