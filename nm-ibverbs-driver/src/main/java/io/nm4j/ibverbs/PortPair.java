package io.nm4j.ibverbs;

import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.NetworkPath;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.verbs.Gid;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * One of our endpoints and one of a peer's, which may be able to reach each other.
 *
 * @param aligned whether both have the same position in their nodes' lists
 */
record PortPair(PortEndpoint local, PortAddress remote, boolean aligned) implements Route {
  /** The last rule spreads peers over pairs that are equal by all others. */
  private static final Comparator<PortPair> BEST_FIRST =
      Comparator.comparing(PortPair::isPreconnected)
          .thenComparingLong(PortPair::bitsPerSecond)
          .thenComparing(PortPair::sharesSubnet)
          .thenComparing(PortPair::aligned)
          .thenComparing(pair -> pair.local.onOwnNumaNode)
          .thenComparing(pair -> pair.local.port().key.isFullMember())
          .thenComparingLong(PortPair::tieBreaker)
          .reversed();

  /** The pairs worth trying, best first and never none. */
  static List<PortPair> between(List<PortEndpoint> ours, byte[] peer) throws UnusableException {
    List<PortAddress> theirs = PortAddress.decode(peer);
    List<PortPair> pairs = new ArrayList<>();
    for (int i = 0; i < ours.size(); i++) {
      for (int j = 0; j < theirs.size(); j++) {
        if (mayReach(ours.get(i).address(), theirs.get(j))) {
          pairs.add(new PortPair(ours.get(i), theirs.get(j), i == j));
        }
      }
    }
    if (pairs.isEmpty()) {
      throw new UnusableException(
          "no port here, of %s, is on one network with a port of the peer, of %s; check ib.device, ib.gid and ib.pkey on both"
              .formatted(ours, theirs));
    }
    pairs.sort(BEST_FIRST);
    return pairs;
  }

  @Override
  public Link dial(LinkListener listener) throws UnusableException {
    return local.dial(remote.context(), listener);
  }

  /** A GID that stands for an IP address is written as TCP writes that address. */
  static NetworkPath path(Gid local, Gid remote) {
    return new NetworkPath(
        local.toInetAddress().getHostAddress(), remote.toInetAddress().getHostAddress());
  }

  @Override
  public NetworkPath path() {
    return path(local.address().context().gid(), remote.context().gid());
  }

  @Override
  public String description() {
    return local + " to " + remote;
  }

  private static boolean mayReach(PortAddress own, PortAddress remote) {
    return own.fabric().equals(remote.fabric())
        && !(own.limitedMember() && remote.limitedMember())
        && own.fabric().mayReach(own.context().gid(), remote.context().gid());
  }

  /** That of the slower end, where the peer has said. */
  private long bitsPerSecond() {
    long own = local.address().bitsPerSecond();
    return remote.bitsPerSecond() == 0 ? own : Math.min(own, remote.bitsPerSecond());
  }

  private boolean isPreconnected() {
    return local.vector.isPreconnectedTo(remote.context());
  }

  boolean sharesSubnet() {
    return local.port().gid().sharesSubnetWith(remote.context().gid());
  }

  private long tieBreaker() {
    return local.address().context().incarnation() ^ remote.context().incarnation();
  }
}
