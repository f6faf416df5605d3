/** What a node tells {@code nm4j ping} and {@code nm4j stat}, and how. For the tool only. */
@NullMarked
package io.nm4j.probe;

import org.jspecify.annotations.NullMarked;
