package io.nm4j.core.protocol.rma;

import io.nm4j.core.driver.MemorySharing;
import io.nm4j.core.driver.Rdma;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The leases that one gate's peer holds on this node's memory. Owned by the engine. */
public final class ExportedLeases {
  private final RmaEndpoint gate;
  private final Long2ObjectHashMap<Lease> leases = new Long2ObjectHashMap<>();
  private final ArrayDeque<LeaseFrame> frames = new ArrayDeque<>(0);
  private int sources;
  private int announcedDomains;
  private boolean attachPending;

  private static final class Lease {
    final MemoryWindow window;
    final int terms;
    final boolean source;
    boolean recalled;

    /** The domains before this one have had their keys sent. */
    int announcedDomains;

    Lease(MemoryWindow window, int terms, boolean source) {
      this.window = window;
      this.terms = terms;
      this.source = source;
    }
  }

  private record LeaseFrame(int type, long id, int terms, int key, long address, long size) {}

  ExportedLeases(RmaEndpoint gate) {
    this.gate = gate;
  }

  /** The peer asks for a lease on a window. It has one such request open at a time. */
  public void attach(long id) {
    if (gate.linkClosed) {
      return;
    }
    if (attachPending || leases.containsKey(id)) {
      throw new MalformedException("a request for a lease out of turn");
    }
    attachPending = true;
    MemoryWindow window = gate.regions.windows.get(id);
    if (window == null) {
      deny(id);
    } else {
      window.attach(this);
    }
  }

  /** The peer gives a lease back. */
  public void released(long id) {
    Lease lease = leases.remove(id);
    if (lease != null) {
      sources -= lease.source ? 1 : 0;
      lease.window.released(this);
    }
  }

  /**
   * Tells the peer where it can fetch the message of the offer that follows, if it can.
   *
   * @return false if the link is full
   */
  public boolean writeSource(
      PacketWriter writer, int offer, BufferRegion region, MemorySegment message) {
    MemoryWindow source = region.source();
    if (!leases.containsKey(source.id()) && !leaseSource(source)) {
      return true;
    }
    long offset = message.address() - region.segment().address();
    return write(writer) && writer.control(Frame.SOURCE, 0, offer, source.id(), offset);
  }

  /** Whether the peer holds a lease through which it can fetch messages from a buffer. */
  public boolean canBeFetched(BufferRegion region) {
    Lease lease = leases.get(region.source().id());
    return lease != null && ((lease.terms & MemoryWindow.BY_RDMA) == 0 || domain() != null);
  }

  /** The window behind a lease that is in force, or null. */
  @Nullable MemoryWindow window(long id) {
    Lease lease = leases.get(id);
    return lease == null || lease.source || lease.window.isRevoked() ? null : lease.window;
  }

  /** Whether the engine may make atomic operations for a lease that is in force. */
  boolean servesAtomics(long id) {
    Lease lease = leases.get(id);
    return lease != null && (lease.terms & MemoryWindow.RDMA_ATOMICS) == 0;
  }

  /** The domain of the gate's best RDMA rail, or null if it has none now. */
  Rdma.@Nullable Domain domain() {
    return gate.rdma == null ? null : gate.rdma.bestDomain();
  }

  /**
   * The terms on which a window can be used by RDMA, or 0. A domain whose rails have failed counts
   * too, since they may come back while the lease lasts.
   */
  int rdmaTerms(MemoryWindow window) {
    Rdma.Domain best = domain();
    List<Rdma.Domain> domains = domains();
    return Stream.concat(Stream.ofNullable(best), domains.stream())
        .filter(domain -> window.registrations.in(domain) != null)
        .map(domain -> MemoryWindow.BY_RDMA | domains.indexOf(domain) << MemoryWindow.DOMAIN_SHIFT)
        .findFirst()
        .orElse(0);
  }

  /** Gives the peer the keys of its leases in the domains that are new to the gate. */
  void announceKeys() {
    if (announcedDomains < domains().size()) {
      announcedDomains = domains().size();
      leases.values().forEach(this::announceKeys);
    }
  }

  boolean isOpen() {
    return !gate.linkClosed;
  }

  void grant(MemoryWindow window, int terms) {
    add(new Lease(window, terms, false));
  }

  void deny(long id) {
    enqueue(new LeaseFrame(Frame.DENY, id, 0, 0, 0, 0));
  }

  /** Asks for a lease back. Only one that is used by RDMA has to be waited for. */
  void recall(MemoryWindow window) {
    Lease lease = leases.get(window.id());
    if (lease != null && !lease.recalled) {
      lease.recalled = true;
      enqueue(new LeaseFrame(Frame.REVOKE, window.id(), 0, 0, 0, 0));
      if ((lease.terms & MemoryWindow.BY_RDMA) == 0) {
        released(window.id());
      }
    }
  }

  boolean write(PacketWriter writer) {
    LeaseFrame next;
    while ((next = frames.peek()) != null) {
      if (!writer.control(next.type, next.terms, next.key, next.id, next.address, next.size)) {
        return false;
      }
      frames.remove();
      attachPending &= next.type == Frame.REVOKE || next.type == Frame.KEY || isSource(next.id);
    }
    return true;
  }

  /** The link is closed, and the peer can start nothing more. */
  void end() {
    frames.clear();
    List.copyOf(leases.keySet()).forEach(this::released);
  }

  private boolean isSource(long id) {
    Lease lease = leases.get(id);
    return lease != null && lease.source;
  }

  private boolean leaseSource(MemoryWindow source) {
    Rdma.Domain domain = domain();
    MemorySharing sharing = gate.sharing;
    int file = source.region.pages.file();
    int terms;
    if (sources == MemorySharing.LIMIT || source.isRevoked()) {
      return false;
    } else if (domain != null && source.registrations.in(domain) != null) {
      terms = rdmaTerms(source);
    } else if (sharing != null && file != BufferPages.NO_FILE && sharing.share(source.id(), file)) {
      terms = MemoryWindow.MAPPED;
    } else {
      return false;
    }
    sources++;
    source.addHolder(this);
    add(new Lease(source, terms, true));
    return true;
  }

  private void add(Lease lease) {
    MemoryWindow window = lease.window;
    MemorySegment pages = window.region.pages.all();
    int key = 0;
    long address = 0;
    if ((lease.terms & MemoryWindow.BY_RDMA) != 0) {
      Rdma.Domain domain = domains().get(lease.terms >>> MemoryWindow.DOMAIN_SHIFT);
      key = Objects.requireNonNull(window.registrations.in(domain)).remoteKey();
      address = pages.address();
    }
    leases.put(window.id(), lease);
    enqueue(new LeaseFrame(Frame.GRANT, window.id(), lease.terms, key, address, pages.byteSize()));
    announceKeys(lease);
  }

  private void announceKeys(Lease lease) {
    List<Rdma.Domain> domains = domains();
    for (int i = lease.announcedDomains; i < domains.size(); i++) {
      boolean needsKey =
          (lease.terms & MemoryWindow.BY_RDMA) != 0
              && i != lease.terms >>> MemoryWindow.DOMAIN_SHIFT;
      Rdma.Registration memory = needsKey ? lease.window.registrations.in(domains.get(i)) : null;
      if (memory != null) {
        enqueue(new LeaseFrame(Frame.KEY, lease.window.id(), i, memory.remoteKey(), 0, 0));
      }
    }
    lease.announcedDomains = domains.size();
  }

  private List<Rdma.Domain> domains() {
    return gate.rdma == null ? List.of() : gate.rdma.domains();
  }

  private void enqueue(LeaseFrame frame) {
    frames.add(frame);
    gate.scheduleWrite.run();
  }
}
