package io.nm4j.cli.launch;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nm4j.ranks.launcher.PmiLine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Serves a {@link PmiStore} on a Unix socket in the job's private directory. One thread reads all
 * connections, so the order in which it sees ranks leave is the order in which they left.
 */
final class PmiServer implements AutoCloseable {
  private final PmiStore store;
  private final Selector selector = Selector.open();
  private final ServerSocketChannel listener =
      ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  private volatile boolean closed;

  PmiServer(PmiStore store, Path socket, int backlog) throws IOException {
    this.store = store;
    listener.bind(UnixDomainSocketAddress.of(socket), backlog);
    listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    Thread.ofPlatform().daemon().name("pmi").start(this::serve);
  }

  @Override
  public void close() {
    closed = true;
    selector.wakeup();
  }

  private void serve() {
    try (selector;
        listener) {
      while (!closed) {
        selector.select();
        // Record all closed connections first: requests in this batch may result from them.
        List<Connection> readable = new ArrayList<>();
        for (SelectionKey key : selector.selectedKeys()) {
          if (!(key.attachment() instanceof Connection connection)) {
            accept();
          } else if (connection.read()) {
            readable.add(connection);
          }
        }
        selector.selectedKeys().clear();
        readable.forEach(Connection::answer);
      }
      for (SelectionKey key : selector.keys()) {
        key.channel().close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot serve the ranks", e);
    }
  }

  private void accept() throws IOException {
    for (SocketChannel socket; (socket = listener.accept()) != null; ) {
      socket
          .configureBlocking(false)
          .register(selector, SelectionKey.OP_READ, new Connection(socket));
    }
  }

  private final class Connection {
    private final SocketChannel socket;
    private final ByteBuffer unread = ByteBuffer.allocate(PmiLine.LIMIT);
    private int rank = -1;

    Connection(SocketChannel socket) {
      this.socket = socket;
    }

    /** Returns whether the connection is still open. */
    boolean read() {
      try {
        if (unread.hasRemaining() && socket.read(unread) >= 0) {
          return true;
        }
      } catch (IOException _) {
        // A reset ends the connection as the end of the stream does.
      }
      drop();
      return false;
    }

    void answer() {
      try {
        int start = 0;
        for (int i = 0; i < unread.position(); i++) {
          if (unread.get(i) == '\n') {
            var request = new PmiLine(new String(unread.array(), start, i - start, US_ASCII));
            start = i + 1;
            if (rank < 0) {
              rank = store.admit(request, this::reply);
            } else {
              store.serve(rank, request, this::reply);
            }
          }
        }
        unread.flip().position(start).compact();
      } catch (IOException _) {
        drop();
      }
    }

    private void reply(String line) {
      try {
        // A rank reads each short reply before it asks again, so there is room for the whole line.
        socket.write(ByteBuffer.wrap((line + "\n").getBytes(US_ASCII)));
      } catch (IOException _) {
        // The rank has gone, which the next read shows.
      }
    }

    private void drop() {
      if (rank >= 0) {
        store.depart(rank);
      }
      try {
        socket.close();
      } catch (IOException _) {
        // The descriptor is released all the same.
      }
    }
  }
}
