/**
 * A Netty transport: each socket channel is one connection between the nodes of two event loops.
 */
@NullMarked
package io.nm4j.netty;

import org.jspecify.annotations.NullMarked;
