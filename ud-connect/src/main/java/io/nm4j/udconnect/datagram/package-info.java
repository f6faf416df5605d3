/** The unreliable datagram endpoint of a context, and its address. */
@NullMarked
package io.nm4j.udconnect.datagram;

import org.jspecify.annotations.NullMarked;
