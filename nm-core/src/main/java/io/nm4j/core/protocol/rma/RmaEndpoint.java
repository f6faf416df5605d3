package io.nm4j.core.protocol.rma;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.MemorySharing;
import io.nm4j.core.rail.RdmaRails;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.strategy.PacketWriter;
import org.jspecify.annotations.Nullable;

/** One gate's leases and one-sided operations, in both directions. Owned by the engine. */
public final class RmaEndpoint {
  final BufferRegistry regions;
  final Runnable connect;
  final Runnable scheduleWrite;
  @Nullable RdmaRails rdma;
  @Nullable MemorySharing sharing;
  boolean closing;

  private final Runnable schedule;
  private final ExportedLeases exports;
  private final ImportedLeases imports;
  private final RmaInitiator initiator;
  private final RmaTarget target;

  /** Whether there has ever been work here. Most gates only carry messages. */
  private boolean active;

  /**
   * Makes it for a gate that has no link yet.
   *
   * @param connect makes the gate connect
   * @param schedule makes the gate call {@link #writeReplies}, {@link #writeRequests} and {@link
   *     #runCompletions}
   */
  public RmaEndpoint(
      BufferRegistry regions, Runnable connect, Runnable schedule, int limit, Counters counters) {
    this.regions = regions;
    this.connect = connect;
    this.schedule = schedule;
    scheduleWrite = this::activate;
    exports = new ExportedLeases(this);
    imports = new ImportedLeases(this);
    initiator = new RmaInitiator(this, limit, counters);
    target = new RmaTarget(this);
  }

  public BufferRegistry regions() {
    return regions;
  }

  public ExportedLeases exports() {
    return exports;
  }

  public ImportedLeases imports() {
    return imports;
  }

  public RmaInitiator initiator() {
    return initiator;
  }

  public RmaTarget target() {
    return target;
  }

  public void open(@Nullable RdmaRails rdma, @Nullable MemorySharing sharing) {
    this.rdma = rdma;
    this.sharing = sharing;
  }

  /** A rail has come or gone, or the peer has confirmed that it has gone. */
  public void railsChanged() {
    exports.announceKeys();
    schedule.run();
  }

  /** False if the link filled first. */
  public boolean writeReplies(PacketWriter writer) {
    return !active || (target.write(writer) && exports.write(writer) && imports.write(writer));
  }

  public void writeRequests(PacketWriter writer) {
    if (active) {
      initiator.write(writer);
    }
  }

  public void runCompletions() {
    if (active) {
      initiator.runCompletions();
    }
  }

  /** The gate takes no more operations. */
  public void end(Failure why) {
    closing = true;
    initiator.end(why);
  }

  /** The link is closed. */
  public void release() {
    imports.end();
    exports.end();
    sharing = null;
  }

  private void activate() {
    active = true;
    schedule.run();
  }
}
