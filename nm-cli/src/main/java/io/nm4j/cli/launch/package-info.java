/** Starts the ranks of a job on this host, and supervises them until they exit. */
@NullMarked
package io.nm4j.cli.launch;

import org.jspecify.annotations.NullMarked;
