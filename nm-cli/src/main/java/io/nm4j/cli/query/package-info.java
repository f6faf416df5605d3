/** The queries that {@code nm4j ping} and {@code nm4j stat} send to a node, and their output. */
@NullMarked
package io.nm4j.cli.query;

import org.jspecify.annotations.NullMarked;
