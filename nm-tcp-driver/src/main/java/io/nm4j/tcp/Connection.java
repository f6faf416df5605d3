package io.nm4j.tcp;

import static java.net.StandardSocketOptions.TCP_NODELAY;

import io.nm4j.core.driver.Channels;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** One non-blocking socket, passed from those who greet on it to a link. Owned by the engine. */
final class Connection {
  final SocketChannel channel;

  private final Channels channels;
  private final SelectionKey key;
  private final ByteBuffer greeting = ByteBuffer.allocate(Greeting.BYTES);
  private Runnable onReady = () -> {};

  /** Takes a channel over, and closes it on failure. */
  Connection(SocketChannel channel, Channels channels, KeepAlive keepAlive) throws IOException {
    this.channel = channel;
    this.channels = channels;
    try {
      channel.configureBlocking(false);
      channel.setOption(TCP_NODELAY, true);
      keepAlive.apply(channel);
      key = channels.watch(channel, 0, () -> onReady.run());
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  /** The words of a failure, for a user. */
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

  void greet(Greeting ours) throws IOException {
    if (channel.write(ours.encode()) != Greeting.BYTES) {
      throw new IOException("a new socket had no room for " + Greeting.BYTES + " bytes");
    }
  }

  /** Reads the peer's greeting and nothing after it, or returns null if it is not whole yet. */
  @Nullable Greeting readGreeting() throws IOException {
    if (channel.read(greeting) < 0) {
      throw new EOFException("the peer closed the connection before it greeted us");
    }
    return greeting.hasRemaining() ? null : Greeting.decode(greeting.flip());
  }

  void close() {
    channels.close(key);
  }
}
