/** The package-private side of the API, for nm4j's other modules. */
@NullMarked
package io.nm4j.bridge;

import org.jspecify.annotations.NullMarked;
