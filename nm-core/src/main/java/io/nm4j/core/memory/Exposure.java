package io.nm4j.core.memory;

import io.nm4j.core.driver.Rdma;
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
public final class Exposure {
  /** What a lease lets its holder do, as bits on the wire. */
  static final int WRITABLE = 1;

  static final int BY_RDMA = 2;
  static final int RDMA_ATOMICS = 4;
  static final int MAPPED = 8;

  final Region region;
  final boolean writable;
  final Registrations registrations;
  final CompletableFuture<@Nullable Void> gone = new CompletableFuture<>();
  private final long id;
  private final Map<Exports, Integer> leases = new LinkedHashMap<>();
  private final List<Exports> applicants = new ArrayList<>();
  private boolean revoked;

  Exposure(Region region, long id, boolean writable) {
    this.region = region;
    this.id = id;
    this.writable = writable;
    registrations =
        new Registrations(region.backing.pages(), writable ? Rdma.Rights.ALL : Rdma.Rights.READ);
  }

  public long id() {
    return id;
  }

  /** Ends all access. Completes when no peer can touch the memory through this window. */
  public CompletableFuture<@Nullable Void> revoke() {
    region.regions.loop.execute(this::revokeNow);
    return gone;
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
  void apply(Exports peer) {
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
        applicants.add(peer);
        return;
      } else if (atomics == Rdma.Atomics.PROCESSOR) {
        terms |= RDMA_ATOMICS;
      }
    }
    lease(peer, terms);
    peer.grant(this, terms);
  }

  void lease(Exports peer, int terms) {
    leases.put(peer, terms);
  }

  /** A peer has given its lease back, or its gate has ended. */
  void released(Exports peer) {
    leases.remove(peer);
    finishIfGone();
    if (region.processorAtomics && region.atomicsDomain != null && moveAtomicsToProcessor()) {
      List.copyOf(region.exposures).forEach(Exposure::answerApplicants);
    }
  }

  void revokeNow() {
    if (!revoked) {
      revoked = true;
      region.regions.windows.remove(id);
      answerApplicants();
      List.copyOf(leases.keySet()).forEach(peer -> peer.recall(this));
      finishIfGone();
    }
  }

  /** Recalls the leases that stand in the way, and returns whether there are none. */
  private boolean moveAtomicsToProcessor() {
    region.processorAtomics = true;
    boolean clear = true;
    for (Exposure window : region.exposures) {
      for (Map.Entry<Exports, Integer> lease : window.leases.entrySet()) {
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

  private void answerApplicants() {
    List<Exports> waiting = List.copyOf(applicants);
    applicants.clear();
    waiting.stream().filter(Exports::isOpen).forEach(this::apply);
  }

  private void finishIfGone() {
    if (revoked && leases.isEmpty() && region.exposures.remove(this)) {
      registrations.close();
      region.regions.loop.submit(() -> gone.complete(null));
      region.review();
    }
  }
}
