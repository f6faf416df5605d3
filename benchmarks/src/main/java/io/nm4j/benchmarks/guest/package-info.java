/** The ibverbs driver beside perftest and UCX, on Soft-RoCE in an emulated guest. */
@NullMarked
package io.nm4j.benchmarks.guest;

import org.jspecify.annotations.NullMarked;
