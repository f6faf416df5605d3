package io.nm4j.tcp;

import io.nm4j.core.driver.NetworkPath;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;

/** Says which two interfaces a connection joins. */
final class Paths {
  private Paths() {}

  static NetworkPath between(InetAddress local, InetAddress remote) {
    return local.equals(remote)
        ? NetworkPath.LOOPBACK
        : new NetworkPath(local.getHostAddress(), remote.getHostAddress());
  }

  /** Asks the kernel which address it would send from. Connecting a UDP socket sends nothing. */
  static NetworkPath to(InetSocketAddress peer) {
    try (DatagramChannel socket = DatagramChannel.open()) {
      return between(socket.connect(peer).socket().getLocalAddress(), peer.getAddress());
    } catch (IOException | RuntimeException noRoute) {
      return new NetworkPath("", peer.getAddress().getHostAddress());
    }
  }
}
