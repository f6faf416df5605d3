package io.nm4j.core.protocol.rma;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.spi.AllocatedBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A region as peers may use it: a window, or the source of large messages. Owned by the engine,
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

  final BufferRegion region;
  final boolean writable;
  final DeviceRegistrations registrations;
  final CompletableFuture<@Nullable Void> accessEnded = new CompletableFuture<>();
  private final long id;
  private final Map<ExportedLeases, Integer> leases = new LinkedHashMap<>();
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

  /**
   * Gives a peer a lease on a window, now or soon.
   *
   * <p>A device's atomic operations may be atomic only among themselves. They are allowed while
   * every writer of the region comes through that one device. When another comes, their leases are
   * recalled first, and the engine serves all atomic operations from then on.
   */
  void attach(ExportedLeases peer) {
    if (revoked) {
      peer.deny(id);
      return;
    }
    Rdma.Domain domain = peer.domain();
    boolean byRdma = domain != null && registrations.in(domain) != null;
    int terms = (writable ? WRITABLE : 0) | (byRdma ? BY_RDMA : 0);
    if (writable) {
      Rdma.Atomics atomics = byRdma && domain != null ? domain.atomics() : Rdma.Atomics.NONE;
      boolean alone = region.atomicsDomain == null || region.atomicsDomain == domain;
      if (atomics == Rdma.Atomics.DOMAIN && alone && !region.processorAtomics) {
        region.atomicsDomain = domain;
        terms |= RDMA_ATOMICS;
      } else if (!moveAtomicsToProcessor()) {
        waitingPeers.add(peer);
        return;
      } else if (atomics == Rdma.Atomics.PROCESSOR) {
        terms |= RDMA_ATOMICS;
      }
    }
    lease(peer, terms);
    peer.grant(this, terms);
  }

  void lease(ExportedLeases peer, int terms) {
    leases.put(peer, terms);
  }

  /** A peer has given its lease back, or its gate has ended. */
  void released(ExportedLeases peer) {
    leases.remove(peer);
    finishIfGone();
    if (region.processorAtomics && region.atomicsDomain != null && moveAtomicsToProcessor()) {
      List.copyOf(region.windows).forEach(MemoryWindow::answerWaitingPeers);
    }
  }

  void revokeNow() {
    if (!revoked) {
      revoked = true;
      region.regions.windows.remove(id);
      answerWaitingPeers();
      List.copyOf(leases.keySet()).forEach(peer -> peer.recall(this));
      finishIfGone();
    }
  }

  /** Recalls the leases that stand in the way, and returns whether there are none. */
  private boolean moveAtomicsToProcessor() {
    region.processorAtomics = true;
    boolean clear = true;
    for (MemoryWindow window : region.windows) {
      for (Map.Entry<ExportedLeases, Integer> lease : window.leases.entrySet()) {
        if ((lease.getValue() & RDMA_ATOMICS) != 0 && region.atomicsDomain != null) {
          lease.getKey().recall(window);
          clear = false;
        }
      }
    }
    if (clear) {
      region.atomicsDomain = null;
    }
    return clear;
  }

  private void answerWaitingPeers() {
    List<ExportedLeases> waiting = List.copyOf(waitingPeers);
    waitingPeers.clear();
    waiting.stream().filter(ExportedLeases::isOpen).forEach(this::attach);
  }

  private void finishIfGone() {
    if (revoked && leases.isEmpty() && region.windows.remove(this)) {
      registrations.close();
      region.regions.loop.submit(() -> accessEnded.complete(null));
      region.releaseIfUnused();
    }
  }
}
