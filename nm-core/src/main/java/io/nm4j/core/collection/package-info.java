/** Collections that the data path uses without allocating. */
@NullMarked
package io.nm4j.core.collection;

import org.jspecify.annotations.NullMarked;
