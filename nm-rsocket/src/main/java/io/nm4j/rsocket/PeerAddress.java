package io.nm4j.rsocket;

import java.net.SocketAddress;

/** Names the other end of a connection, which has no socket. */
final class PeerAddress extends SocketAddress {
  private static final long serialVersionUID = 1;

  private final String description;

  PeerAddress(String description) {
    this.description = description;
  }

  @Override
  public String toString() {
    return description;
  }
}
