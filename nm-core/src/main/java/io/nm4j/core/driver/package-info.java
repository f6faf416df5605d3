/** The interface between the engine and its transport drivers. */
@NullMarked
package io.nm4j.core.driver;

import org.jspecify.annotations.NullMarked;
