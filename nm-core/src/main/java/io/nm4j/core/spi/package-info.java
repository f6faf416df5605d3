/**
 * All that the layers above see of the engine: tag spaces, send and receive requests, and a way to
 * run on the engine's thread.
 */
@NullMarked
package io.nm4j.core.spi;

import org.jspecify.annotations.NullMarked;
