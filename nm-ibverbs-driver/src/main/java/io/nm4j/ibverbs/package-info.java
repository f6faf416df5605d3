/** The RDMA driver: reliable connections, set up over datagrams, that carry packets. */
@NullMarked
package io.nm4j.ibverbs;

import org.jspecify.annotations.NullMarked;
