/** The arithmetic of reductions, on memory of any kind. */
@NullMarked
package io.nm4j.ranks.reduce;

import org.jspecify.annotations.NullMarked;
