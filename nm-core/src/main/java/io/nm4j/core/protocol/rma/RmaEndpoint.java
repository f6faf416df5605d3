package io.nm4j.core.protocol.rma;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.MemorySharing;
import io.nm4j.core.rail.RdmaRails;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.strategy.PacketWriter;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One gate's leases and one-sided operations, in both directions. Owned by the engine, except where
 * a method says otherwise.
 */
public final class RmaEndpoint {
  private record Parts(
      ExportedLeases exports, ImportedLeases imports, RmaInitiator initiator, RmaTarget target) {}

  final BufferRegistry regions;
  final Runnable connect;
  final Runnable scheduleWrite;
  final Counter byRdma;
  final Counter byEngine;
  final Counter direct;
  final Counter copied;

  /** The operations that count against {@code send.limit}. Any thread. */
  final AtomicInteger pending = new AtomicInteger();

  @Nullable RdmaRails rdma;
  @Nullable MemorySharing sharing;

  /** Why the gate takes no more operations, once that is so. */
  @Nullable Failure ended;

  boolean linkClosed;

  private final int limit;

  /** Made on first use, since most gates only carry messages. */
  private @Nullable Parts parts;

  /**
   * Makes it for a gate that has no link yet.
   *
   * @param connect makes the gate connect
   * @param scheduleWrite makes the gate call {@link #writeReplies}, {@link #writeRequests} and
   *     {@link #runCompletions}
   */
  public RmaEndpoint(
      BufferRegistry regions,
      Runnable connect,
      Runnable scheduleWrite,
      int limit,
      Counters counters) {
    this.regions = regions;
    this.connect = connect;
    this.scheduleWrite = scheduleWrite;
    this.limit = limit;
    byRdma = counters.counter("access.rdma");
    byEngine = counters.counter("access.served");
    direct = counters.counter("bytes.direct");
    copied = counters.counter("bytes.copied");
  }

  public BufferRegistry regions() {
    return regions;
  }

  public ExportedLeases exports() {
    return parts().exports;
  }

  public ImportedLeases imports() {
    return parts().imports;
  }

  public RmaInitiator initiator() {
    return parts().initiator;
  }

  public RmaTarget target() {
    return parts().target;
  }

  public void open(@Nullable RdmaRails rdma, @Nullable MemorySharing sharing) {
    this.rdma = rdma;
    this.sharing = sharing;
  }

  /** A rail has come or gone, or the peer has confirmed that it has gone. */
  public void railsChanged() {
    if (parts != null) {
      parts.exports.announceKeys();
    }
    scheduleWrite.run();
  }

  /** False if the link filled first. */
  public boolean writeReplies(PacketWriter writer) {
    return parts == null
        || (parts.target.write(writer)
            && parts.exports.write(writer)
            && parts.imports.write(writer));
  }

  public void writeRequests(PacketWriter writer) {
    if (parts != null) {
      parts.initiator.write(writer);
    }
  }

  public void runCompletions() {
    if (parts != null) {
      parts.initiator.runCompletions();
    }
  }

  /** The gate takes no more operations. */
  public void end(Failure why) {
    ended = why;
    if (parts != null) {
      parts.initiator.end(why);
    }
  }

  /** The link is closed. */
  public void release() {
    linkClosed = true;
    if (parts != null) {
      parts.imports.end();
      parts.exports.end();
    }
    sharing = null;
  }

  /** Passes an operation to the engine, or fails it if too many are pending. Any thread. */
  void start(RmaRequest request) {
    if (pending.incrementAndGet() <= limit) {
      regions.loop.execute(() -> initiator().add(request));
      return;
    }
    pending.decrementAndGet();
    request.handler.finished(
        Failure.limit(
            limit + " one-sided operations are pending on one gate, which is the send.limit"),
        0);
    request.handler.memoryReleased();
  }

  /** Any thread. */
  void cancelled(RmaRequest request) {
    regions.loop.execute(() -> initiator().cancelled(request));
  }

  private Parts parts() {
    if (parts == null) {
      parts =
          new Parts(
              new ExportedLeases(this),
              new ImportedLeases(this),
              new RmaInitiator(this),
              new RmaTarget(this));
    }
    return parts;
  }
}
