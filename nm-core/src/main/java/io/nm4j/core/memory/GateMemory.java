package io.nm4j.core.memory;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.Rdma;
import io.nm4j.core.driver.Sharing;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.wire.PacketWriter;
import org.jspecify.annotations.Nullable;

/** All that one gate has to do with allocated buffers, its peer's and ours. Owned by the engine. */
public final class GateMemory {
  final Regions regions;
  final Runnable use;
  final Runnable wantsToWrite;
  @Nullable Rdma rdma;
  @Nullable Sharing sharing;
  boolean parting;

  private final Runnable schedule;
  private final Exports exports;
  private final Imports imports;
  private final Accesses accesses;
  private final Server server;

  /** Whether there has ever been work here. Most gates only carry messages. */
  private boolean active;

  /**
   * Makes it for a gate that has no link yet.
   *
   * @param use makes the gate connect
   * @param schedule makes the gate call {@link #writeReplies}, {@link #writeRequests} and {@link
   *     #signal}
   */
  public GateMemory(
      Regions regions, Runnable use, Runnable schedule, int limit, Counters counters) {
    this.regions = regions;
    this.use = use;
    this.schedule = schedule;
    wantsToWrite = this::activate;
    exports = new Exports(this);
    imports = new Imports(this);
    accesses = new Accesses(this, limit, counters);
    server = new Server(this);
  }

  public Regions regions() {
    return regions;
  }

  public Exports exports() {
    return exports;
  }

  public Imports imports() {
    return imports;
  }

  public Accesses accesses() {
    return accesses;
  }

  public Server server() {
    return server;
  }

  public void open(Link link) {
    rdma = link.capabilities().rdma();
    sharing = link.capabilities().sharing();
  }

  /** False if the link filled first. */
  public boolean writeReplies(PacketWriter writer) {
    return !active || (server.write(writer) && exports.write(writer) && imports.write(writer));
  }

  public void writeRequests(PacketWriter writer) {
    if (active) {
      accesses.write(writer);
    }
  }

  public void signal() {
    if (active) {
      accesses.signal();
    }
  }

  /** The gate takes no more operations. */
  public void end(Failure why) {
    parting = true;
    accesses.end(why);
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
