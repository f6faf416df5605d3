/** Matches messages to receives, and queues the messages that no receive wants yet. */
@NullMarked
package io.nm4j.core.match;

import org.jspecify.annotations.NullMarked;
