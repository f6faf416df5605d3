package io.nm4j.softhca.fabric;

import io.nm4j.softhca.wire.Route;
import io.nm4j.verbs.Gid;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * An adapter on loopback is a UDP port of 127.0.0.1, and its GID or LID encodes that port, so no
 * registry is needed. RoCE's own port, 4791, is avoided: Soft-RoCE holds it on every address.
 *
 * <pre>
 * GID    ::ffff:127.1.H.L   port H × 256 + L
 * LID    n                  port n + 16384
 * group  ::ffff:239.a.b.c   that address on the loopback interface, port 14791
 * </pre>
 */
final class LoopbackAddresses {
  static final InetAddress HOST = InetAddress.ofLiteral("127.0.0.1");

  /** Ports above this have a LID below the multicast range. */
  static final int LID_BASE = 16_384;

  private static final int NETWORK = 0x7f010000;
  private static final int GROUP_NETWORK = 239;
  private static final int GROUP_PORT = 14_791;

  private LoopbackAddresses() {}

  static int ipv4(int port) {
    return NETWORK | port;
  }

  static int lid(int port) {
    return port - LID_BASE;
  }

  /** Where a packet goes, or null if that is not on this fabric. Nothing ever leaves the host. */
  static @Nullable InetSocketAddress destination(Route route) {
    Gid gid = route.destination();
    if (route.isMulticast()) {
      return group(gid);
    }
    int port = 0;
    if (route.destinationLid() != 0) {
      port = route.destinationLid() + LID_BASE;
    } else if (gid.isIpv4()) {
      port = (int) gid.low() - NETWORK;
    }
    return port > 0 && port <= 0xffff ? new InetSocketAddress(HOST, port) : null;
  }

  static @Nullable InetSocketAddress group(Gid gid) {
    return gid.isIpv4() && (int) gid.low() >>> 24 == GROUP_NETWORK
        ? new InetSocketAddress(gid.toInetAddress(), GROUP_PORT)
        : null;
  }

  /** The route of a packet that came from one port to another, or to a group. */
  static Route arrival(boolean infiniband, int from, int to, @Nullable Gid group) {
    Gid source = Gid.ofIpv4(ipv4(from));
    Gid destination = group != null ? group : Gid.ofIpv4(ipv4(to));
    return infiniband
        ? new Route(lid(from), lid(to), group != null, source, destination)
        : new Route(0, 0, true, source, destination);
  }
}
