/** The engine of a node, which joins the loop, the gates and the drivers. */
@NullMarked
package io.nm4j.core;

import org.jspecify.annotations.NullMarked;
