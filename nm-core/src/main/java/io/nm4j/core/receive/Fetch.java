package io.nm4j.core.receive;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.memory.Access;
import io.nm4j.core.memory.Accesses;
import io.nm4j.core.memory.Import;
import io.nm4j.core.progress.Loop;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Brings a large message straight from its sender's allocated buffer. The sender may cancel and
 * reuse that buffer meanwhile, so what was fetched counts only once the sender confirms it. Owned
 * by the engine.
 */
sealed interface Fetch {
  /** Where a message lies in its sender's memory. */
  record Source(Import lease, long offset) {}

  /** Stops, and runs {@code then} once nothing is being written to the destination. */
  void abort(Runnable then);

  /** One copy, from pages that are mapped here, in slices that let other work pass. */
  final class Copy implements Fetch, Runnable {
    private static final int SLICE = 256 * 1024;

    private final Loop loop;
    private final Transfer transfer;
    private final Source source;
    private boolean aborted;

    Copy(Loop loop, Transfer transfer, Source source) {
      this.loop = loop;
      this.transfer = transfer;
      this.source = source;
      loop.defer(this);
    }

    @Override
    public void run() {
      MemorySegment pages = source.lease.mapping();
      if (aborted) {
        return;
      }
      int length = (int) Math.min(SLICE, transfer.length - transfer.position);
      if (pages == null) {
        transfer.fetchFailed();
      } else if (transfer.store(pages, source.offset + transfer.position, length)) {
        if (transfer.position == transfer.length) {
          transfer.fetched();
        } else {
          loop.defer(this);
        }
      }
    }

    @Override
    public void abort(Runnable then) {
      aborted = true;
      then.run();
    }
  }

  /** No copy: the device reads it into another allocated buffer. */
  final class Read extends Access implements Fetch {
    private final Transfer transfer;
    private @Nullable Runnable afterAbort;
    private boolean quiet;

    Read(Accesses accesses, Transfer transfer, Source source, MemorySegment target) {
      super(
          accesses, new Spec(Rdma.Operation.READ, source.lease.id(), source.offset, target, 0, 0));
      this.transfer = transfer;
    }

    @Override
    protected void finished(@Nullable Failure failure, long oldValue) {
      if (failure == null) {
        transfer.fetched();
      } else {
        transfer.fetchFailed();
      }
    }

    @Override
    protected void quiet() {
      quiet = true;
      if (afterAbort != null) {
        afterAbort.run();
      }
    }

    @Override
    public void abort(Runnable then) {
      if (quiet) {
        then.run();
      } else {
        afterAbort = then;
        withdraw();
      }
    }
  }
}
