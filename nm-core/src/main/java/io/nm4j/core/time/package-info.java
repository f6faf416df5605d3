/** The engine's clock and deadlines. */
@NullMarked
package io.nm4j.core.time;

import org.jspecify.annotations.NullMarked;
