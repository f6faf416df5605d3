/** Turns rounds into medians and ratios, and writes them as JSON, Markdown and SVG. */
@NullMarked
package io.nm4j.benchmarks.report;

import org.jspecify.annotations.NullMarked;
