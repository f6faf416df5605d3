package io.nm4j.tcp;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.TCP_NODELAY;

import io.nm4j.core.driver.AcceptLoop;
import io.nm4j.core.driver.Channels;
import io.nm4j.ffi.NioDescriptors;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** One non-blocking socket, used first for the hello and then by a link. Owned by the engine. */
final class TcpConnection {
  final SocketChannel channel;

  /** Whether the application connected or accepted it, so that it cannot be dialled again. */
  boolean handedOver;

  private final Channels channels;
  private final SelectionKey key;
  private final ByteBuffer hello = ByteBuffer.allocate(TcpHello.BYTES);
  private Runnable onReady = () -> {};
  private int descriptor = NioDescriptors.UNKNOWN;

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
    } catch (IOException | OutOfMemoryError e) {
      channel.close();
      throw e;
    }
  }

  /** An exception's text for an error message. */
  static String reason(Throwable e) {
    return AcceptLoop.describe(e);
  }

  /** Keeps the socket from child processes. For when it has connected. */
  void closeOnExec() throws IOException {
    descriptor = NioDescriptors.closeOnExec(channel);
  }

  /** Valid while the channel is open. May be {@link NioDescriptors#UNKNOWN}. */
  int descriptor() {
    return descriptor;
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

  /** Whether the acceptor refused this connection for a shortage. For when the hello failed. */
  boolean wasRefused() {
    try {
      if (channel.isConnected()) {
        channel.read(hello);
      }
    } catch (IOException reset) {
      // What was read before the reset still counts.
    }
    return hello.position() == Long.BYTES && hello.getLong(0) == TcpHello.BUSY;
  }

  /** The other end, for a person to read; empty if unknown. */
  String remoteAddress() {
    return channel.socket().getRemoteSocketAddress() instanceof InetSocketAddress remote
        ? Endpoints.describe(remote)
        : "";
  }

  void resetOnClose() {
    try {
      channel.setOption(SO_LINGER, 0);
    } catch (IOException alreadyClosed) {
      // The peer has been told.
    }
  }

  void close() {
    channels.close(key);
  }
}
