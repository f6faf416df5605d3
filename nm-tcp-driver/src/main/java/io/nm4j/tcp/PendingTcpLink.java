package io.nm4j.tcp;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;

import io.nm4j.core.driver.AcceptLoop;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.PendingLink;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A connect in progress: opens and secures the connections of a {@link TcpLink}. Owned by the
 * engine.
 */
final class PendingTcpLink extends PendingLink implements TlsHandshake.Listener {
  interface Connections {
    TcpConnection open() throws IOException;
  }

  private final TcpLinkPoller links;
  private final Connections connections;
  private final InetSocketAddress peer;
  private final @Nullable String fixedHost;
  private final LinkListener listener;
  private TcpConnection packets;
  private @Nullable TcpConnection keepalive;

  /** The host is that of a fixed address as it was typed, or null for an address from a URL. */
  PendingTcpLink(
      TcpLinkPoller links,
      Connections connections,
      InetSocketAddress peer,
      @Nullable String fixedHost,
      LinkListener listener)
      throws IOException {
    this.links = links;
    this.connections = connections;
    this.peer = peer;
    this.fixedHost = fixedHost;
    this.listener = listener;
    packets = connections.open();
  }

  /** Starts to connect. On failure the caller closes this link. */
  void connect() throws IOException {
    links.pending.add(this);
    connect(fixedHost != null);
  }

  @Override
  public boolean isAcceptedByPeerHost() {
    return packets.channel.isConnected() && (keepalive == null || keepalive.channel.isConnected());
  }

  @Override
  public void secured(TlsSession session) {
    establish(session);
  }

  @Override
  public void failed(IOException why) {
    boolean busy = packets.wasRefused() || (keepalive != null && keepalive.wasRefused());
    close();
    if (busy) {
      listener.failed(AcceptLoop.REFUSAL, 0);
    } else if (why instanceof SSLException refusal) {
      listener.refused(TlsHandshake.describe(refusal));
    } else if (why instanceof ConnectException) {
      listener.lost(TcpConnection.reason(why));
    } else {
      listener.failed(TcpConnection.reason(why), 0);
    }
  }

  @Override
  protected void cancelConnect() {
    links.pending.remove(this);
    packets.close();
    if (keepalive != null) {
      keepalive.close();
    }
  }

  private void connect(boolean alone) throws IOException {
    keepalive = alone ? null : connections.open();
    var hello =
        new TcpHello(
            links.version() | (alone ? TcpHello.ALONE : 0), false, links.host.random().nextLong());
    connect(packets, hello);
    if (keepalive != null) {
      connect(keepalive, hello.on(true));
    }
  }

  private void connect(TcpConnection connection, TcpHello hello) throws IOException {
    if (!connection.handedOver) {
      connection.channel.connect(peer);
    }
    connection.await(OP_CONNECT, () -> attempt(() -> sendHelloIfConnected(connection, hello)));
    // On loopback a refusal is known by now too, but it must reach the listener as any other does.
    if (connection.channel.isConnected()) {
      sendHelloIfConnected(connection, hello);
    }
  }

  private void sendHelloIfConnected(TcpConnection connection, TcpHello hello) throws IOException {
    if (connection.channel.finishConnect()) {
      connection.closeOnExec();
      connection.sendHello(hello);
      Step next = hello.forKeepalive() ? () -> checkRefusal(connection) : () -> readAnswer(hello);
      connection.await(OP_READ, () -> attempt(next));
    }
  }

  /** The acceptor may have had a descriptor for the first connection only. */
  private static void checkRefusal(TcpConnection keepalive) throws IOException {
    keepalive.await(0);
    if (keepalive.wasRefused()) {
      throw new IOException(AcceptLoop.REFUSAL);
    }
  }

  private void readAnswer(TcpHello ours) throws IOException {
    TcpHello answer = packets.readHello();
    TlsEngines tls = links.tls;
    if (answer == null) {
      return;
    } else if (!answer.isKnown()) {
      throw new ProtocolException(
          "the peer's tcp version is %d and ours is %d; use one release of nm4j on both sides"
              .formatted(answer.version(), TcpHello.VERSION));
    } else if (answer.has(TcpHello.TLS) != ours.has(TcpHello.TLS)) {
      throw new SSLException(
          tls == null
              ? "the peer requires it, and this node has no tls.keystore or tls.truststore"
              : "this node requires it, and the peer does not use it");
    }
    if (ours.has(TcpHello.ALONE) && !answer.has(TcpHello.ALONE)) {
      // A node of the first release takes only pairs.
      packets.close();
      packets = connections.open();
      connect(false);
    } else if (!answer.equals(ours) || !isAcceptedByPeerHost()) {
      throw new ProtocolException("what answers there is not an nm4j node");
    } else if (tls == null) {
      establish(null);
    } else {
      String name = Objects.requireNonNullElse(fixedHost, "");
      new TlsHandshake(links.host, packets, () -> tls.forDialler(name), this).advance();
    }
  }

  private void establish(@Nullable TlsSession session) {
    links.pending.remove(this);
    TcpLink link = new TcpLink(links, packets, keepalive, session);
    setEstablished(link);
    link.start(listener);
    listener.connected();
  }

  private void attempt(Step step) {
    try {
      step.run();
    } catch (IOException e) {
      failed(e);
    }
  }

  private interface Step {
    void run() throws IOException;
  }
}
