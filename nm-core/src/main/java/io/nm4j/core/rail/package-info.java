/**
 * One reliable, ordered link made of several that may fail. Packets are numbered, spread over the
 * rails, put back in order, and kept until the peer has acknowledged them.
 */
@NullMarked
package io.nm4j.core.rail;

import org.jspecify.annotations.NullMarked;
