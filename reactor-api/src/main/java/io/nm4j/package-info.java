/** Tagged, reactive messaging between processes. Start at {@link io.nm4j.Node}. */
@NullMarked
package io.nm4j;

import org.jspecify.annotations.NullMarked;
