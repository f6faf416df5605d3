/** Log records and JFR events, for the engine, its drivers and the layers above it. */
@NullMarked
package io.nm4j.core.log;

import org.jspecify.annotations.NullMarked;
