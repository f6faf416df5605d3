package io.nm4j.core.rail;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.Rdma;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rails of one gate that can make RDMA requests. Each end numbers its own RDMA domains, and a
 * set of numbers is a mask of bits. Owned by the engine.
 */
public interface RdmaRails {
  /** An open claim on one rail, which {@link #post} or {@link #cancel} ends. */
  interface Slot {
    Rdma.Domain domain();

    /** The peer's number for the domain at its end. */
    int peerDomain();

    void post(Rdma.Request request, Rdma.Completion completion);

    void cancel();
  }

  /** The RDMA of a gate that has one link for life, or null if that link has none. */
  static @Nullable RdmaRails of(Link link) {
    Rdma rdma = link.capabilities().rdma();
    return rdma == null ? null : new SingleRdmaRail(link, rdma);
  }

  /** The domains that this end has had a rail in, by number. */
  List<Rdma.Domain> domains();

  /** The domain of the best rail that has one now, or null. */
  Rdma.@Nullable Domain bestDomain();

  /** How many rails in use lead to one of these domains of the peer. */
  int count(int peerDomains);

  /** Claims a packet's memory on the best such rail for so many bytes. Null if they are busy. */
  @Nullable Slot claim(int peerDomains, int bytes, BufferClaim claim);

  /** Whether the gate can outlive a failed request. */
  boolean canFailOver();

  /** The sum of the {@link Rdma#window}s of the rails in use. */
  int window();

  /** Whether no request that has failed can still take effect. */
  boolean isFenced();
}
