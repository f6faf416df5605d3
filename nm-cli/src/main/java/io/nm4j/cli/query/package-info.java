/** What {@code nm4j ping} and {@code nm4j stat} ask of a running node, and print. */
@NullMarked
package io.nm4j.cli.query;

import org.jspecify.annotations.NullMarked;
