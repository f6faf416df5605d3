/** Named counters that cost a plain store to update. */
@NullMarked
package io.nm4j.core.counter;

import org.jspecify.annotations.NullMarked;
