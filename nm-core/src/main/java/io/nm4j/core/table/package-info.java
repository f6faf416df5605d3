/** The two collections that keep matching at constant cost. */
@NullMarked
package io.nm4j.core.table;

import org.jspecify.annotations.NullMarked;
