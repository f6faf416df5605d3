/** The forms in which the diagnostic commands print. */
@NullMarked
package io.nm4j.cli.report;

import org.jspecify.annotations.NullMarked;
