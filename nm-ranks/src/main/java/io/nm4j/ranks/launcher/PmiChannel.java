package io.nm4j.ranks.launcher;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nm4j.ffi.InheritedSocket;
import io.nm4j.ffi.NativeException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** Lines to and from a PMI-1 server. One thread at a time may use it. */
abstract class PmiChannel {
  private static final int INTERRUPT_CHECK_MILLIS = 200;

  private final byte[] block = new byte[1024];
  private final StringBuilder unread = new StringBuilder();

  static PmiChannel connect(SocketAddress address, Deadline deadline) throws IOException {
    if (!(address instanceof InetSocketAddress)) {
      return new Connected(SocketChannel.open(address));
    }
    SocketChannel socket = SocketChannel.open();
    socket.socket().connect(address, Math.max(1, deadline.millisLeft())); // Closes if it fails.
    return new Connected(socket);
  }

  static PmiChannel inherited(int fd) {
    return new Inherited(new InheritedSocket(fd));
  }

  /** Sends a line in one write, as some servers take each read for a line. */
  final void send(String line) throws IOException {
    write((line + "\n").getBytes(US_ASCII));
  }

  /** The next line, or null if the deadline passes first. */
  final @Nullable PmiLine receive(Deadline deadline) throws IOException {
    int end;
    while ((end = unread.indexOf("\n")) < 0 || end > PmiLine.LIMIT) {
      if (unread.length() > PmiLine.LIMIT) {
        throw new IOException("the launcher sent a line of more than " + PmiLine.LIMIT + " bytes");
      }
      int wait = Math.min(deadline.millisLeft(), INTERRUPT_CHECK_MILLIS);
      int count = read(block, wait);
      if (count < 0) {
        throw new IOException("the launcher closed the connection");
      } else if (count == 0 && wait == 0) {
        return null;
      } else if (count == 0 && Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("interrupted while waiting for the launcher");
      }
      unread.append(new String(block, 0, count, US_ASCII));
    }
    var line = new PmiLine(unread.substring(0, end));
    unread.delete(0, end + 1);
    return line;
  }

  abstract void write(byte[] bytes) throws IOException;

  /** Returns the count, 0 if nothing came in time, or -1 at the end of the stream. */
  abstract int read(byte[] into, int timeoutMillis) throws IOException;

  abstract void close();

  private static final class Connected extends PmiChannel {
    private final SocketChannel socket;
    private final Selector selector;

    Connected(SocketChannel socket) throws IOException {
      this.socket = socket;
      this.selector = Selector.open();
      socket.configureBlocking(false).register(selector, SelectionKey.OP_READ);
    }

    @Override
    void write(byte[] bytes) throws IOException {
      // Each short request waits for its reply, so the socket is full only if the server hangs.
      if (socket.write(ByteBuffer.wrap(bytes)) < bytes.length) {
        throw new IOException("the launcher does not read its requests");
      }
    }

    @Override
    int read(byte[] into, int timeoutMillis) throws IOException {
      if (timeoutMillis > 0) {
        selector.select(_ -> {}, timeoutMillis);
      }
      return socket.read(ByteBuffer.wrap(into));
    }

    @Override
    void close() {
      try (socket) {
        selector.close();
      } catch (IOException _) {
        // The descriptors are released all the same.
      }
    }
  }

  private static final class Inherited extends PmiChannel {
    private final InheritedSocket socket;

    Inherited(InheritedSocket socket) {
      this.socket = socket;
    }

    @Override
    void write(byte[] bytes) throws IOException {
      try {
        socket.send(bytes);
      } catch (NativeException e) {
        throw new IOException(e.getMessage(), e);
      }
    }

    @Override
    int read(byte[] into, int timeoutMillis) throws IOException {
      try {
        return socket.receive(into, timeoutMillis);
      } catch (NativeException e) {
        throw new IOException(e.getMessage(), e);
      }
    }

    /** Left open: on a close Hydra kills the rank before it can print its error. */
    @Override
    void close() {}
  }
}
