/** Reactor plumbing that knows the engine and nothing of messages. For nm4j's own modules. */
@NullMarked
package io.nm4j.flow;

import org.jspecify.annotations.NullMarked;
