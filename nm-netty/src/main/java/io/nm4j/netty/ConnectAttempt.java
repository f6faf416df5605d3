package io.nm4j.netty;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;

import io.nm4j.bridge.SocketWireup;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * Connects a socket, exchanges {@link Greeting}s, and hands it to the node. Owned by the event
 * loop.
 */
final class ConnectAttempt {
  /** Is called in the loop's tasks, and not after a cancel. */
  interface Listener {
    /** The socket is connected, so it knows both its addresses. */
    void socketConnected() throws IOException;

    /** The server has it in its backlog, and may take any time to go on. */
    void queued();

    void opened(SocketWireup.Opened opened);

    void failed(Throwable cause);
  }

  private final LoopNode node;
  private final SocketChannel socket;
  private final String host;
  private final Listener listener;
  private final SocketWatch watch;
  private final ByteBuffer answer = Greeting.newBuffer();
  private @Nullable Handover handover;
  private boolean called;

  /** Takes the socket over, unless it throws. */
  ConnectAttempt(LoopNode node, SocketChannel socket, InetSocketAddress remote, Listener listener)
      throws IOException {
    this.node = node;
    this.socket = socket;
    this.listener = listener;
    host = remote.getHostString();
    socket.configureBlocking(false);
    boolean connected = socket.connect(remote);
    watch =
        new SocketWatch(
            node, socket, connected ? SelectionKey.OP_WRITE : OP_CONNECT, this::advance);
  }

  void cancel() {
    watch.close();
    if (handover != null) {
      handover.cancel();
    }
  }

  private void advance() {
    try {
      if (called) {
        readAnswer();
      } else if (socket.finishConnect()) {
        called = true;
        listener.socketConnected();
        Greeting.CALL.write(socket);
        watch.await(OP_READ);
      }
    } catch (IOException e) {
      watch.close();
      listener.failed(called ? unanswered(e) : e);
    }
  }

  private void readAnswer() throws IOException {
    switch (Greeting.read(socket, answer)) {
      case null -> {}
      case QUEUED -> listener.queued();
      case READY -> {
        watch.release();
        handover =
            new Handover(
                node, node.wireup.connect(socket, host), listener::opened, listener::failed);
      }
      case CALL -> throw new ProtocolException("it echoes what it is sent");
    }
  }

  private static Throwable unanswered(IOException why) {
    return new ConnectException("no Nm4jServerSocketChannel answered (" + why.getMessage() + ")")
        .initCause(why);
  }
}
