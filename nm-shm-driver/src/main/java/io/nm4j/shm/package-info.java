/** Links between processes of one host: a ring in shared memory each way, and a Unix socket. */
@NullMarked
package io.nm4j.shm;

import org.jspecify.annotations.NullMarked;
