package io.nm4j.tcp;

import static java.net.StandardSocketOptions.TCP_NODELAY;

import io.nm4j.core.driver.Channels;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** One non-blocking socket, used first for the hello and then by a link. Owned by the engine. */
final class TcpConnection {
  final SocketChannel channel;

  private final Channels channels;
  private final SelectionKey key;
  private final ByteBuffer hello = ByteBuffer.allocate(TcpHello.BYTES);
  private Runnable onReady = () -> {};

  /** Takes a channel over, and closes it on failure. */
  TcpConnection(SocketChannel channel, Channels channels, KeepaliveOptions keepaliveOptions)
      throws IOException {
    this.channel = channel;
    this.channels = channels;
    try {
      channel.configureBlocking(false);
      channel.setOption(TCP_NODELAY, true);
      keepaliveOptions.apply(channel);
      key = channels.watch(channel, 0, () -> onReady.run());
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  /** An exception's text for an error message. */
  static String reason(Exception e) {
    return e.getMessage() == null ? e.getClass().getSimpleName() : e.getMessage();
  }

  /** Sets what runs when the socket may be ready for one of the operations. */
  void await(int operations, Runnable handler) {
    onReady = handler;
    await(operations);
  }

  void await(int operations) {
    if (key.isValid() && key.interestOps() != operations) {
      channels.change(key, operations);
    }
  }

  void sendHello(TcpHello ours) throws IOException {
    if (channel.write(ours.encode()) != TcpHello.BYTES) {
      throw new IOException("a new socket had no room for " + TcpHello.BYTES + " bytes");
    }
  }

  /** Reads the peer's hello and nothing after it, or returns null if it is not whole yet. */
  @Nullable TcpHello readHello() throws IOException {
    if (channel.read(hello) < 0) {
      throw new EOFException("the peer closed the connection before it greeted us");
    }
    return hello.hasRemaining() ? null : TcpHello.decode(hello.flip());
  }

  void close() {
    channels.close(key);
  }
}
