/** The receiving half of the engine: matching, queued messages, credit and rendezvous. */
@NullMarked
package io.nm4j.core.receive;

import org.jspecify.annotations.NullMarked;
