/** Links over TCP with plain NIO: one connection for packets, and an idle one for liveness. */
@NullMarked
package io.nm4j.tcp;

import org.jspecify.annotations.NullMarked;
