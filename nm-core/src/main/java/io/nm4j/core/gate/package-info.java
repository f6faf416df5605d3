/** A gate's life: the table of gates, acknowledgements and closing. */
@NullMarked
package io.nm4j.core.gate;

import org.jspecify.annotations.NullMarked;
