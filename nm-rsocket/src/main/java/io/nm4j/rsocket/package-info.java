/** RSocket over nm4j: each RSocket connection is one connection to a named service. */
@NullMarked
package io.nm4j.rsocket;

import org.jspecify.annotations.NullMarked;
