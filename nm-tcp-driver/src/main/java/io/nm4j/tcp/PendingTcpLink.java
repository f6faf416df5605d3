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

/** A connect in progress: opens the two connections of a {@link TcpLink}. Owned by the engine. */
final class PendingTcpLink extends PendingLink {
  private final TcpLinkPoller links;
  private final TcpConnection packets;
  private final TcpConnection keepalive;
  private final LinkListener listener;

  PendingTcpLink(
      TcpLinkPoller links, TcpConnection packets, TcpConnection keepalive, LinkListener listener) {
    this.links = links;
    this.packets = packets;
    this.keepalive = keepalive;
    this.listener = listener;
  }

  /** Starts to connect. On failure the caller closes this link. */
  void connect(InetSocketAddress peer, long id) throws IOException {
    links.pending.add(this);
    connect(packets, peer, new TcpHello(TcpHello.VERSION, false, id));
    connect(keepalive, peer, new TcpHello(TcpHello.VERSION, true, id));
  }

  private void connect(TcpConnection connection, InetSocketAddress peer, TcpHello hello)
      throws IOException {
    connection.channel.connect(peer);
    connection.await(OP_CONNECT, () -> attempt(() -> sendHelloIfConnected(connection, hello)));
    sendHelloIfConnected(connection, hello);
  }

  @Override
  public boolean isAcceptedByPeerHost() {
    return packets.channel.isConnected() && keepalive.channel.isConnected();
  }

  @Override
  protected void cancelConnect() {
    links.pending.remove(this);
    packets.close();
    keepalive.close();
  }

  private void sendHelloIfConnected(TcpConnection connection, TcpHello hello) throws IOException {
    if (connection.channel.finishConnect()) {
      connection.closeOnExec();
      connection.sendHello(hello);
      Step next = hello.forKeepalive() ? this::checkRefusal : () -> finish(hello);
      connection.await(OP_READ, () -> attempt(next));
    }
  }

  /** The acceptor may have had a descriptor for the first connection only. */
  private void checkRefusal() throws IOException {
    keepalive.await(0);
    if (keepalive.wasRefused()) {
      throw new IOException(AcceptLoop.REFUSAL);
    }
  }

  private void finish(TcpHello ours) throws IOException {
    TcpHello answer = packets.readHello();
    if (answer == null) {
      return;
    }
    if (answer.version() != ours.version()) {
      throw new ProtocolException(
          "the peer's tcp version is %d and ours is %d; use one release of nm4j on both sides"
              .formatted(answer.version(), ours.version()));
    }
    if (!answer.equals(ours) || !keepalive.channel.isConnected()) {
      throw new ProtocolException("what answers there is not an nm4j node");
    }
    links.pending.remove(this);
    TcpLink link = new TcpLink(links, packets, keepalive);
    setEstablished(link);
    link.start(listener);
    listener.connected();
  }

  private void attempt(Step step) {
    try {
      step.run();
    } catch (IOException e) {
      boolean refused = packets.wasRefused() || keepalive.wasRefused();
      close();
      String reason = refused ? AcceptLoop.REFUSAL : TcpConnection.reason(e);
      if (e instanceof ConnectException && !refused) {
        listener.lost(reason);
      } else {
        listener.failed(reason, 0);
      }
    }
  }

  private interface Step {
    void run() throws IOException;
  }
}
