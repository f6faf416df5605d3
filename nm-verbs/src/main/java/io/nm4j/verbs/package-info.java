/**
 * The InfiniBand verbs. A device and all that it creates are used by one thread at a time, and no
 * call waits for a peer. Posting and polling allocate nothing. A refused call throws {@link
 * io.nm4j.verbs.VerbsException}.
 */
@NullMarked
package io.nm4j.verbs;

import org.jspecify.annotations.NullMarked;
