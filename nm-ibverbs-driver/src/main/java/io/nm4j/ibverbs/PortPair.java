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

/** One of our ports and one of a peer's, which may be able to reach each other. */
record PortPair(HcaContext local, PortAddress remote) implements Route {
  /**
   * Nearest first, and then by the XOR of the incarnations, which spreads peers over equal ports.
   * Both ends compute the same order, so ranks agree on a pair without a message.
   */
  private static final Comparator<PortPair> BEST_FIRST =
      Comparator.comparingInt(PortPair::commonPrefixBits)
          .reversed()
          .thenComparingLong(PortPair::tieBreaker);

  /** The pairs worth trying, best first and never none. */
  static List<PortPair> between(List<HcaContext> ours, byte[] peer) throws UnusableException {
    List<PortAddress> theirs = PortAddress.decode(peer);
    List<PortPair> pairs = new ArrayList<>();
    for (HcaContext local : ours) {
      PortAddress own = local.address();
      for (PortAddress remote : theirs) {
        if (own.fabric().equals(remote.fabric())
            && own.fabric().mayReach(own.context().gid(), remote.context().gid())) {
          pairs.add(new PortPair(local, remote));
        }
      }
    }
    if (pairs.isEmpty()) {
      throw new UnusableException(
          "no port here, of %s, is on one network with a port of the peer, of %s; check ib.device and ib.gid on both"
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
    return path(local.gid(), remote.context().gid());
  }

  @Override
  public String description() {
    return local + " to " + remote;
  }

  private int commonPrefixBits() {
    return remote
        .fabric()
        .commonPrefixBits(local.address().context().gid(), remote.context().gid());
  }

  private long tieBreaker() {
    return local.address().context().incarnation() ^ remote.context().incarnation();
  }
}
