package io.nm4j.core.rail;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.Rdma;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The one link to a peer that has no rails. Owned by the engine. */
record SingleRdmaRail(Link link, Rdma rdma) implements RdmaRails, RdmaRails.Slot {
  @Override
  public List<Rdma.Domain> domains() {
    return List.of(rdma.domain());
  }

  @Override
  public Rdma.Domain bestDomain() {
    return rdma.domain();
  }

  @Override
  public int count(int peerDomains) {
    return peerDomains & 1;
  }

  @Override
  public @Nullable Slot claim(int peerDomains, int bytes, BufferClaim claim) {
    return link.claim(Link.PACKET_BYTES, claim) ? this : null;
  }

  @Override
  public int window() {
    return rdma.window();
  }

  @Override
  public boolean canFailOver() {
    return false;
  }

  @Override
  public boolean isFenced() {
    return false;
  }

  @Override
  public Rdma.Domain domain() {
    return rdma.domain();
  }

  @Override
  public int peerDomain() {
    return 0;
  }

  @Override
  public void post(Rdma.Request request, Rdma.Completion completion) {
    rdma.post(request, completion);
  }

  @Override
  public void cancel() {
    link.send(0, false);
  }
}
