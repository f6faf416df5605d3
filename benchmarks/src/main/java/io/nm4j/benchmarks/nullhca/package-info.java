/** An RDMA device that costs next to nothing, so that what remains is the driver's own cost. */
@NullMarked
package io.nm4j.benchmarks.nullhca;

import org.jspecify.annotations.NullMarked;
