/** The sending half of the engine: queues, credit, packing and rendezvous. */
@NullMarked
package io.nm4j.core.send;

import org.jspecify.annotations.NullMarked;
