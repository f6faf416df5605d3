/**
 * The InfiniBand verbs. A device and all that it creates are used by one thread at a time. Posting
 * and polling never wait and allocate nothing. On RoCE, setting a path or creating an address
 * handle waits for the kernel to resolve the neighbour. A refused call throws {@link
 * io.nm4j.verbs.VerbsException}.
 */
@NullMarked
package io.nm4j.verbs;

import org.jspecify.annotations.NullMarked;
