/** The checks of {@code nm4j doctor}. */
@NullMarked
package io.nm4j.cli.doctor;

import org.jspecify.annotations.NullMarked;
