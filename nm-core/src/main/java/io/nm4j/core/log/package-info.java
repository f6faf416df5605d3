/** The one way in which the engine, its drivers and the layers above it log. */
@NullMarked
package io.nm4j.core.log;

import org.jspecify.annotations.NullMarked;
