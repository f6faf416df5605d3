/** The verbs on rdma-core's libibverbs, through the FFM API. */
@NullMarked
package io.nm4j.verbs.libibverbs;

import org.jspecify.annotations.NullMarked;
