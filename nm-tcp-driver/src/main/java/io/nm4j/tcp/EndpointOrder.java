package io.nm4j.tcp;

import io.nm4j.core.time.Timers;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.Comparator;
import java.util.List;

/**
 * Sorts a peer's addresses for dialling. The peer has put its fastest first; this end knows which
 * of them it has a subnet in common with. Owned by the engine.
 */
final class EndpointOrder {
  /** Listing the interfaces takes milliseconds on a host that has hundreds. */
  private static final long REFRESH_NANOS = 10_000_000_000L;

  private enum Reach {
    SHARED_SUBNET,
    ROUTED,
    /** An address that this host has too, such as a container bridge's or loopback. */
    OWN
  }

  private final Timers timers;
  private List<HostInterfaces.Entry> own = List.of();
  private long nextRefresh;

  EndpointOrder(Timers timers) {
    this.timers = timers;
  }

  List<InetSocketAddress> sort(List<InetSocketAddress> endpoints) {
    if (endpoints.size() > 1 && timers.now() >= nextRefresh) {
      nextRefresh = timers.now() + REFRESH_NANOS;
      try {
        own = HostInterfaces.list();
      } catch (SocketException noDescriptor) {
        // The last listing, or the peer's own order, will do.
      }
    }
    return sort(endpoints, own);
  }

  static List<InetSocketAddress> sort(
      List<InetSocketAddress> endpoints, List<HostInterfaces.Entry> own) {
    return endpoints.stream()
        .sorted(Comparator.comparing(it -> reach(it.getAddress(), own)))
        .toList();
  }

  private static Reach reach(InetAddress peer, List<HostInterfaces.Entry> own) {
    if (peer.isLoopbackAddress() || own.stream().anyMatch(entry -> entry.ip().equals(peer))) {
      return Reach.OWN;
    }
    return own.stream().anyMatch(entry -> !entry.hostOnly() && entry.subnet().contains(peer))
        ? Reach.SHARED_SUBNET
        : Reach.ROUTED;
  }
}
