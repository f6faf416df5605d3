/** MPI-like jobs: ranks that find each other through a launcher, and their collectives. */
@NullMarked
package io.nm4j.ranks;

import org.jspecify.annotations.NullMarked;
