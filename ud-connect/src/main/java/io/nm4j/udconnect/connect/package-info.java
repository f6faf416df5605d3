/** The handshake that connects two reliable queue pairs. */
@NullMarked
package io.nm4j.udconnect.connect;

import org.jspecify.annotations.NullMarked;
