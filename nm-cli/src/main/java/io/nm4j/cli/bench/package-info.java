/** The two sides of {@code nm4j bench}, and what they measure. */
@NullMarked
package io.nm4j.cli.bench;

import org.jspecify.annotations.NullMarked;
