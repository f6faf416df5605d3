package io.nm4j.core.memory;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.driver.Sharing;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.PacketWriter;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The leases that one gate's peer holds on this node's memory. Owned by the engine. */
public final class Exports {
  private final GateMemory gate;
  private final Long2ObjectHashMap<Lease> leases = new Long2ObjectHashMap<>();
  private final ArrayDeque<Notice> notices = new ArrayDeque<>(0);
  private int sources;
  private boolean applying;
  private boolean open = true;

  private static final class Lease {
    final Exposure exposure;
    final int terms;
    final boolean source;
    boolean recalled;

    Lease(Exposure exposure, int terms, boolean source) {
      this.exposure = exposure;
      this.terms = terms;
      this.source = source;
    }
  }

  private record Notice(int type, long id, int terms, int key, long address, long size) {}

  Exports(GateMemory gate) {
    this.gate = gate;
  }

  /** The peer asks for a lease on a window. It has one such question open at a time. */
  public void attach(long id) {
    if (!open) {
      return;
    }
    if (applying || leases.containsKey(id)) {
      throw new MalformedException("a request for a lease out of turn");
    }
    applying = true;
    Exposure window = gate.regions.windows.get(id);
    if (window == null) {
      deny(id);
    } else {
      window.apply(this);
    }
  }

  /** The peer gives a lease back. */
  public void released(long id) {
    Lease lease = leases.remove(id);
    if (lease != null) {
      sources -= lease.source ? 1 : 0;
      lease.exposure.released(this);
    }
  }

  /**
   * Tells the peer where it can fetch the message of the offer that follows, if it can.
   *
   * @return false if the link is full
   */
  public boolean writeSource(PacketWriter writer, int offer, Region region, MemorySegment message) {
    Exposure source = region.source();
    if (!leases.containsKey(source.id()) && !leaseSource(source)) {
      return true;
    }
    long offset = message.address() - region.segment().address();
    return write(writer) && writer.control(Frame.SOURCE, 0, offer, source.id(), offset);
  }

  /** The window behind a lease that is in force, or null. */
  @Nullable Exposure window(long id) {
    Lease lease = leases.get(id);
    return lease == null || lease.source || lease.exposure.isRevoked() ? null : lease.exposure;
  }

  /** Whether the engine may make atomic operations for a lease that is in force. */
  boolean servesAtomics(long id) {
    Lease lease = leases.get(id);
    return lease != null && (lease.terms & Exposure.RDMA_ATOMICS) == 0;
  }

  Rdma.@Nullable Domain domain() {
    return gate.rdma == null ? null : gate.rdma.domain();
  }

  boolean isOpen() {
    return open;
  }

  void grant(Exposure window, int terms) {
    add(new Lease(window, terms, false));
  }

  void deny(long id) {
    notify(new Notice(Frame.DENY, id, 0, 0, 0, 0));
  }

  /** Asks for a lease back. Only one that a device honours has to be waited for. */
  void recall(Exposure exposure) {
    Lease lease = leases.get(exposure.id());
    if (lease != null && !lease.recalled) {
      lease.recalled = true;
      notify(new Notice(Frame.REVOKE, exposure.id(), 0, 0, 0, 0));
      if ((lease.terms & Exposure.BY_RDMA) == 0) {
        released(exposure.id());
      }
    }
  }

  boolean write(PacketWriter writer) {
    Notice next;
    while ((next = notices.peek()) != null) {
      if (!writer.control(next.type, next.terms, next.key, next.id, next.address, next.size)) {
        return false;
      }
      notices.remove();
      applying &= next.type == Frame.REVOKE || isSource(next.id);
    }
    return true;
  }

  /** The link is closed, and the peer can start nothing more. */
  void end() {
    open = false;
    notices.clear();
    List.copyOf(leases.keySet()).forEach(this::released);
  }

  private boolean isSource(long id) {
    Lease lease = leases.get(id);
    return lease != null && lease.source;
  }

  private boolean leaseSource(Exposure source) {
    Rdma.Domain domain = domain();
    Sharing sharing = gate.sharing;
    int file = source.region.backing.file();
    int terms;
    if (sources == Sharing.LIMIT || source.isRevoked()) {
      return false;
    } else if (domain != null && source.registrations.in(domain) != null) {
      terms = Exposure.BY_RDMA;
    } else if (sharing != null && file != Backing.NO_FILE && sharing.share(source.id(), file)) {
      terms = Exposure.MAPPED;
    } else {
      return false;
    }
    sources++;
    source.lease(this, terms);
    add(new Lease(source, terms, true));
    return true;
  }

  private void add(Lease lease) {
    Exposure exposure = lease.exposure;
    MemorySegment pages = exposure.region.backing.pages();
    int key = 0;
    long address = 0;
    if ((lease.terms & Exposure.BY_RDMA) != 0) {
      Rdma.Domain domain = Objects.requireNonNull(domain());
      key = Objects.requireNonNull(exposure.registrations.in(domain)).remoteKey();
      address = pages.address();
    }
    leases.put(exposure.id(), lease);
    notify(new Notice(Frame.GRANT, exposure.id(), lease.terms, key, address, pages.byteSize()));
  }

  private void notify(Notice notice) {
    notices.add(notice);
    gate.wantsToWrite.run();
  }
}
