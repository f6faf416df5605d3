/** Starts the ranks of a job on this host, and sees them to their end. */
@NullMarked
package io.nm4j.cli.launch;

import org.jspecify.annotations.NullMarked;
