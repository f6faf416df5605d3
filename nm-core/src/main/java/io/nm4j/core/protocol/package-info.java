/** The eager, rendezvous and credit protocols, each with a sender and a receiver. */
@NullMarked
package io.nm4j.core.protocol;

import org.jspecify.annotations.NullMarked;
