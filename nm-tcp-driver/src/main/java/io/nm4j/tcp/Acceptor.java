package io.nm4j.tcp;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_READ;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.AcceptLoop;
import io.nm4j.core.driver.Channels;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.HalfOpenTable;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.time.Timers;
import io.nm4j.ffi.NioDescriptors;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** The listening sockets, and the connections that are not yet a link. Owned by the engine. */
final class Acceptor {

  /** Takes over the connections of each new link. */
  interface Handler {
    void accepted(
        TcpConnection packets, @Nullable TcpConnection keepalive, @Nullable TlsSession tls);

    /** A connection has been closed before it became a link. */
    default void dropped() {}
  }

  static final int MAX_HALF_OPEN = 256;

  private static final int BACKLOG = 2048;

  private final DriverHost host;
  private final Channels channels;
  private final KeepaliveOptions keepaliveOptions;
  private final TcpLinkPoller links;
  private final Handler handler;
  private final Counter strays;
  private final List<Listener> listeners = new ArrayList<>();
  private final HalfOpenTable<IncomingConnection> halfOpen;
  private final Map<TcpHello, IncomingConnection> byHello = new HashMap<>();

  Acceptor(
      TcpLinkPoller links, Channels channels, KeepaliveOptions keepaliveOptions, Handler handler) {
    this.links = links;
    host = links.host;
    this.channels = channels;
    this.keepaliveOptions = keepaliveOptions;
    this.handler = handler;
    Timers timers = host.timers();
    long timeoutNanos = host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos();
    strays = host.counters().counter("tcp.strays");
    halfOpen =
        new HalfOpenTable<>(timers, MAX_HALF_OPEN, timeoutNanos, IncomingConnection::discard);
  }

  /** Listens on one more address, and returns the port. */
  int listen(InetSocketAddress address) throws IOException {
    // Left to choose, Java would widen 0.0.0.0 to every IPv6 address too.
    ServerSocketChannel server =
        address.getAddress() instanceof Inet4Address
            ? ServerSocketChannel.open(StandardProtocolFamily.INET)
            : ServerSocketChannel.open();
    try {
      server.bind(address, BACKLOG).configureBlocking(false);
      NioDescriptors.closeOnExec(server);
      listeners.add(new Listener(server));
      return server.socket().getLocalPort();
    } catch (IOException | RuntimeException e) {
      server.close();
      throw e;
    }
  }

  /** Takes over a connection that the application has accepted, for a handler of its own. */
  void adopt(TcpConnection connection, Handler own) {
    IncomingConnection incoming = new IncomingConnection(connection, own);
    halfOpen.addBeyondLimit(incoming, () -> {});
    incoming.start();
  }

  void close() {
    listeners.forEach(Listener::close);
    halfOpen.dropAll();
  }

  private final class Listener implements AcceptLoop.Source<SocketChannel> {
    private final ServerSocketChannel server;
    private final AcceptLoop<SocketChannel> loop;
    private final SelectionKey key;

    Listener(ServerSocketChannel server) throws IOException {
      this.server = server;
      loop = new AcceptLoop<>(host, DriverNames.TCP, this);
      key = channels.watch(server, OP_ACCEPT, loop::run);
    }

    @Override
    public @Nullable SocketChannel accept() throws IOException {
      return server.accept();
    }

    @Override
    public void admit(SocketChannel channel) {
      try {
        var incoming =
            new IncomingConnection(new TcpConnection(channel, channels, keepaliveOptions), handler);
        halfOpen.add(incoming, () -> {});
        incoming.start();
      } catch (IOException alreadyReset) {
        strays.increment();
      } catch (OutOfMemoryError e) {
        refuse(channel);
        throw e;
      }
    }

    @Override
    public void refuse(SocketChannel channel) {
      try (channel) {
        channel.configureBlocking(false);
        channel.write(ByteBuffer.allocate(Long.BYTES).putLong(0, TcpHello.BUSY));
      } catch (IOException alreadyReset) {
        strays.increment();
      }
    }

    @Override
    public void setWatched(boolean watched) {
      channels.change(key, watched ? OP_ACCEPT : 0);
    }

    void close() {
      loop.close();
      channels.close(key);
    }
  }

  private final class IncomingConnection implements TlsHandshake.Listener {
    private final TcpConnection connection;
    private final Handler owner;
    private @Nullable TcpHello hello;

    /** The other of the pair, once this one is known to be its packet connection. */
    private @Nullable TcpConnection keepalive;

    IncomingConnection(TcpConnection connection, Handler owner) {
      this.connection = connection;
      this.owner = owner;
    }

    void start() {
      connection.await(OP_READ, this::read);
      read();
    }

    void discard() {
      byHello.remove(hello);
      connection.close();
      if (keepalive != null) {
        keepalive.close();
      }
      strays.increment();
      owner.dropped();
    }

    @Override
    public void secured(TlsSession session) {
      finish(session);
    }

    @Override
    public void failed(IOException why) {
      if (why instanceof SSLException refusal) {
        host.reportRefusal(
            DriverNames.TCP, connection.remoteAddress(), TlsHandshake.describe(refusal));
      }
      halfOpen.drop(this);
    }

    private void read() {
      try {
        TcpHello theirs = connection.readHello();
        if (theirs == null) {
          return;
        }
        if ((theirs.version() & ~TcpHello.ALONE) != links.version()) {
          // Our version lets the dialler tell its user what is wrong.
          connection.sendHello(new TcpHello(links.version(), theirs.forKeepalive(), theirs.link()));
          if (theirs.isKnown() && !theirs.forKeepalive()) {
            host.reportRefusal(
                DriverNames.TCP,
                connection.remoteAddress(),
                theirs.has(TcpHello.TLS)
                    ? "TLS: it requires it, and this node has no tls.keystore"
                    : "TLS: this node requires it, and the peer does not use it");
          }
          halfOpen.drop(this);
        } else if (theirs.has(TcpHello.ALONE)) {
          connection.closeOnExec();
          answer(theirs);
        } else if (connection.handedOver || byHello.putIfAbsent(theirs, this) != null) {
          halfOpen.drop(this);
        } else {
          hello = theirs;
          connection.closeOnExec();
          // A dialler sends nothing more until it is answered, so input means that it has given up.
          connection.await(OP_READ, this::dropIfReadable);
          pair(theirs);
        }
      } catch (IOException | OutOfMemoryError e) {
        halfOpen.drop(this);
      }
    }

    private void dropIfReadable() {
      try {
        if (connection.channel.read(ByteBuffer.allocate(1)) != 0) {
          halfOpen.drop(this);
        }
      } catch (IOException | OutOfMemoryError e) {
        halfOpen.drop(this);
      }
    }

    private void pair(TcpHello either) {
      IncomingConnection first = byHello.get(either.on(false));
      IncomingConnection second = byHello.get(either.on(true));
      if (first != null && second != null) {
        byHello.remove(first.hello);
        byHello.remove(second.hello);
        halfOpen.remove(second);
        second.connection.await(0);
        first.keepalive = second.connection;
        first.answer(either.on(false));
      }
    }

    private void answer(TcpHello answer) {
      try {
        connection.sendHello(answer);
      } catch (IOException e) {
        halfOpen.drop(this);
        return;
      }
      if (links.tls == null) {
        finish(null);
      } else {
        new TlsHandshake(host, connection, links.tls::forAcceptor, this).advance();
      }
    }

    private void finish(@Nullable TlsSession session) {
      halfOpen.remove(this);
      owner.accepted(connection, keepalive, session);
    }
  }
}
