package io.nm4j.core.rail;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.Rdma;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Spreads a gate's RDMA requests over its rails, and measures them. Owned by the engine. */
final class RdmaScheduler implements RdmaRails {
  private final RailSet set;
  private final List<Rdma.Domain> domains = new ArrayList<>(0);
  private int requests;

  RdmaScheduler(RailSet set) {
    this.set = set;
  }

  /** Returns the number of a link's domain, or 0 if it has none. */
  int register(@Nullable Rdma rdma) {
    if (rdma != null && !domains.contains(rdma.domain())) {
      domains.add(rdma.domain());
    }
    return rdma == null ? 0 : domains.indexOf(rdma.domain());
  }

  /** How many requests have been made. It wraps around. */
  int requests() {
    return requests;
  }

  @Override
  public List<Rdma.Domain> domains() {
    return domains;
  }

  @Override
  public Rdma.@Nullable Domain bestDomain() {
    Rail best = best(rail -> leadsTo(rail, -1));
    return best == null || best.rdma == null ? null : best.rdma.domain();
  }

  @Override
  public int count(int peerDomains) {
    int count = 0;
    for (Rail rail : set.rails) {
      count += leadsTo(rail, peerDomains) ? 1 : 0;
    }
    return count;
  }

  @Override
  public @Nullable Slot claim(int peerDomains, int bytes, BufferClaim claim) {
    Predicate<Rail> eligible = rail -> leadsTo(rail, peerDomains);
    boolean large = bytes > RailScheduler.BULK_PACKET;
    boolean striped = large && set.rails.length > 1;
    Rail rail = striped ? set.scheduler.earliest(bytes, eligible) : best(eligible);
    if (large) {
      set.wantRails();
    }
    if (rail == null || rail.rdma == null || !rail.link.claim(Link.PACKET_BYTES, claim)) {
      set.sender.awaitWritable();
      return null;
    }
    return new RailSlot(rail, rail.rdma, striped);
  }

  @Override
  public int window() {
    int bytes = 0;
    for (Rail rail : set.rails) {
      bytes += rail.rdma != null && set.scheduler.isAllowed(rail) ? rail.rdma.window() : 0;
    }
    return bytes;
  }

  @Override
  public boolean canFailOver() {
    return true;
  }

  @Override
  public boolean isFenced() {
    return set.isFenced();
  }

  private @Nullable Rail best(Predicate<Rail> eligible) {
    Rail quickest = set.scheduler.quickest();
    return quickest != null && eligible.test(quickest)
        ? quickest
        : Arrays.stream(set.rails)
            .filter(eligible)
            .min(Comparator.comparingLong(rail -> rail.latency))
            .orElse(null);
  }

  private boolean leadsTo(Rail rail, int peerDomains) {
    return rail.rdma != null
        && (peerDomains >>> rail.terms.peerDomain() & 1) != 0
        && set.scheduler.isAllowed(rail);
  }

  private final class RailSlot implements Slot {
    private final Rail rail;
    private final Rdma rdma;
    private final boolean measured;

    RailSlot(Rail rail, Rdma rdma, boolean measured) {
      this.rail = rail;
      this.rdma = rdma;
      this.measured = measured;
    }

    @Override
    public Rdma.Domain domain() {
      return rdma.domain();
    }

    @Override
    public int peerDomain() {
      return rail.terms.peerDomain();
    }

    @Override
    public void post(Rdma.Request request, Rdma.Completion completion) {
      requests++;
      if (measured) {
        rail.beforeQueueing();
      }
      rail.rdmaPending += request.length();
      set.monitor.watch();
      rdma.post(
          request,
          succeeded -> {
            finished(request, succeeded);
            completion.done(succeeded);
          });
    }

    @Override
    public void cancel() {
      rail.link.send(0, false);
    }

    private void finished(Rdma.Request request, boolean succeeded) {
      rail.rdmaPending -= request.length();
      if (!succeeded) {
        // Its driver reports the failure once the queue pair has drained.
        rail.broken = true;
      } else if (request.operation() == Rdma.Operation.READ) {
        rail.rdmaRead += request.length();
      } else {
        rail.rdmaWritten += request.length();
      }
      if (succeeded && measured) {
        rail.meter().delivered(request.length(), set.node.loop().timers().now());
      }
    }
  }
}
