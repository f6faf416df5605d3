package io.nm4j.core.protocol.rma;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.spi.AllocatedBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A buffer as peers may use it: a window, or the source of large messages. Owned by the engine,
 * except for the public methods.
 *
 * <p>An RDMA request with a stale key would break its whole connection. So a peer takes a lease
 * before its first access, and the key stays valid until the peer has given the lease back.
 */
public final class MemoryWindow implements AllocatedBuffer.Window {
  /** What a lease lets its holder do, as bits on the wire. */
  static final int WRITABLE = 1;

  static final int BY_RDMA = 2;
  static final int RDMA_ATOMICS = 4;
  static final int MAPPED = 8;

  /** The bits from here up hold the number of the domain that the lease's key is for. */
  static final int DOMAIN_SHIFT = 8;

  final BufferRegion region;
  final boolean writable;
  final DeviceRegistrations registrations;
  final CompletableFuture<@Nullable Void> accessEnded = new CompletableFuture<>();
  private final long id;
  private final Set<ExportedLeases> holders = new LinkedHashSet<>();
  private final List<ExportedLeases> waitingPeers = new ArrayList<>();
  private boolean revoked;

  MemoryWindow(BufferRegion region, long id, boolean writable) {
    this.region = region;
    this.id = id;
    this.writable = writable;
    registrations =
        new DeviceRegistrations(region.pages.all(), writable ? Rdma.Rights.ALL : Rdma.Rights.READ);
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public CompletableFuture<@Nullable Void> revoke() {
    region.regions.loop.execute(this::revokeNow);
    return accessEnded;
  }

  boolean isRevoked() {
    return revoked;
  }

  /** Joins its buffer's windows. A peer's request can come before the command that does so. */
  void enlist() {
    if (!revoked && !region.add(this)) {
      revokeNow();
    }
  }

  /** Gives a peer a lease, now or once the {@link AtomicsArbiter} allows it. */
  void attach(ExportedLeases peer) {
    enlist();
    if (revoked) {
      peer.deny(id);
      return;
    }
    Rdma.Domain domain = peer.domain();
    int terms = (writable ? WRITABLE : 0) | peer.rdmaTerms(this);
    if (writable) {
      boolean byDevice = domain != null && registrations.in(domain) != null;
      Rdma.Atomics atomics = byDevice && domain != null ? domain.atomics() : Rdma.Atomics.NONE;
      if (atomics == Rdma.Atomics.DOMAIN
          && domain != null
          && region.atomics.tryDevice(domain, this, peer)) {
        terms |= RDMA_ATOMICS;
      } else if (!region.atomics.tryProcessor(this)) {
        waitingPeers.add(peer);
        return;
      } else if (atomics == Rdma.Atomics.PROCESSOR) {
        terms |= RDMA_ATOMICS;
      }
    }
    addHolder(peer);
    peer.grant(this, terms);
  }

  void addHolder(ExportedLeases peer) {
    holders.add(peer);
  }

  /** A peer has given its lease back, or its gate has ended. */
  void released(ExportedLeases peer) {
    holders.remove(peer);
    finishIfGone();
    region.atomics.released(this, peer);
  }

  void revokeNow() {
    if (!revoked) {
      revoked = true;
      // It may not have been enlisted yet, and finishes by being removed.
      region.add(this);
      region.regions.windows.remove(id);
      answerWaitingPeers();
      List.copyOf(holders).forEach(peer -> peer.recall(this));
      finishIfGone();
    }
  }

  void answerWaitingPeers() {
    List<ExportedLeases> waiting = List.copyOf(waitingPeers);
    waitingPeers.clear();
    waiting.stream().filter(ExportedLeases::isOpen).forEach(this::attach);
  }

  private void finishIfGone() {
    if (revoked && holders.isEmpty() && region.remove(this)) {
      registrations.close();
      region.regions.loop.submit(() -> accessEnded.complete(null));
      region.releaseIfUnused();
    }
  }
}
