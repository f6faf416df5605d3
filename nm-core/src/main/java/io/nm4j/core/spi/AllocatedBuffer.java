package io.nm4j.core.spi;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Memory that devices and peers on this host can reach. Safe for any thread. */
public interface AllocatedBuffer {
  /** The buffer as peers may use it. */
  interface Window {
    long id();

    /** Ends all access. Completes when no peer can touch the memory through this window. */
    CompletableFuture<@Nullable Void> revoke();
  }

  MemorySegment segment();

  Window expose(boolean writable);

  /** Completes on the progress thread once no operation started so far uses this. */
  CompletableFuture<@Nullable Void> idle();

  /** Starts to free it. Completes when its windows are revoked. */
  CompletableFuture<?> close();
}
