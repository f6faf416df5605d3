/** What nm4j's own modules need from a node, and users do not. */
@NullMarked
package io.nm4j.sibling;

import org.jspecify.annotations.NullMarked;
