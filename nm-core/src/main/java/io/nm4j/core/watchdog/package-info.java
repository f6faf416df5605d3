/** Notices, from another thread, that a callback is blocking an engine. */
@NullMarked
package io.nm4j.core.watchdog;

import org.jspecify.annotations.NullMarked;
