package io.nm4j.core.protocol;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.protocol.rma.ImportedLease;
import io.nm4j.core.protocol.rma.RmaEndpoint;
import io.nm4j.core.protocol.rma.RmaRequest;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.RmaOperation;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Brings a large message straight from its sender's allocated buffer. The sender may cancel and
 * reuse that buffer meanwhile, so what was fetched counts only once the sender confirms it. Owned
 * by the engine.
 */
sealed interface RendezvousFetch {
  /** Where a message lies in its sender's memory. */
  record Source(ImportedLease lease, long offset) {}

  /** Stops, and runs {@code then} once nothing is being written to the destination. */
  void abort(Runnable then);

  /** One copy, from pages that are mapped here, in slices that let other work pass. */
  final class Copy implements RendezvousFetch, Runnable {
    private static final int SLICE = 256 * 1024;

    private final EventLoop loop;
    private final RendezvousTransfer transfer;
    private final Source source;
    private boolean aborted;

    Copy(EventLoop loop, RendezvousTransfer transfer, Source source) {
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
  final class Read implements RendezvousFetch, RmaOperation.Handler {
    final RmaRequest request;

    private final RendezvousTransfer transfer;
    private @Nullable Runnable afterAbort;
    private boolean released;

    Read(RmaEndpoint rma, RendezvousTransfer transfer, Source source, MemorySegment target) {
      this.transfer = transfer;
      var read =
          new RmaOperation(Rdma.Operation.READ, source.lease.id(), source.offset, target, 0, 0);
      request = new RmaRequest(rma, read, this);
    }

    @Override
    public void finished(@Nullable Failure failure, long oldValue) {
      if (failure == null) {
        transfer.fetched();
      } else {
        transfer.fetchFailed();
      }
    }

    @Override
    public void memoryReleased() {
      released = true;
      if (afterAbort != null) {
        afterAbort.run();
      }
    }

    @Override
    public void abort(Runnable then) {
      if (released) {
        then.run();
      } else {
        afterAbort = then;
        request.withdraw();
      }
    }
  }
}
