/** The commands of the nm4j tool. */
@NullMarked
package io.nm4j.cli;

import org.jspecify.annotations.NullMarked;
