package io.nm4j.tcp;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Channels;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.HalfOpenTable;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.time.Timers;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The listening sockets, and the connections that are not yet a pair. Owned by the engine. */
final class Acceptor {
  private static final Log CANNOT_ACCEPT = Log.warning();

  static final int MAX_HALF_OPEN = 256;

  private static final int BACKLOG = 2048;
  private static final int ACCEPTS_PER_POLL = 16;
  private static final long ACCEPT_RETRY_NANOS = MILLISECONDS.toNanos(100);

  private final Channels channels;
  private final KeepaliveOptions keepaliveOptions;
  private final BiConsumer<TcpConnection, TcpConnection> onPair;
  private final Counter strays;
  private final Timers.Timer acceptRetry;
  private final List<SelectionKey> listeners = new ArrayList<>();
  private final HalfOpenTable<IncomingConnection> halfOpen;
  private final Map<TcpHello, IncomingConnection> byHello = new HashMap<>();
  private boolean warned;

  /** Gives {@code onPair} each link's packet connection and keepalive connection. */
  Acceptor(
      DriverHost host,
      Channels channels,
      KeepaliveOptions keepaliveOptions,
      BiConsumer<TcpConnection, TcpConnection> onPair) {
    this.channels = channels;
    this.keepaliveOptions = keepaliveOptions;
    this.onPair = onPair;
    Timers timers = host.timers();
    long timeoutNanos = host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos();
    strays = host.counters().counter("tcp.strays");
    halfOpen =
        new HalfOpenTable<>(timers, MAX_HALF_OPEN, timeoutNanos, IncomingConnection::discard);
    acceptRetry = timers.timer(() -> listeners.forEach(key -> channels.change(key, OP_ACCEPT)));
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
      listeners.add(channels.watch(server, OP_ACCEPT, () -> acceptSome(server)));
      return server.socket().getLocalPort();
    } catch (IOException | RuntimeException e) {
      server.close();
      throw e;
    }
  }

  void close() {
    acceptRetry.cancel();
    listeners.forEach(channels::close);
    halfOpen.dropAll();
  }

  private void acceptSome(ServerSocketChannel server) {
    try {
      SocketChannel channel;
      for (int i = 0; i < ACCEPTS_PER_POLL && (channel = server.accept()) != null; i++) {
        register(channel);
      }
    } catch (IOException e) {
      // Out of descriptors. Stop watching, or the waiting connection would keep the engine awake.
      listeners.forEach(key -> channels.change(key, 0));
      acceptRetry.setIn(ACCEPT_RETRY_NANOS);
      if (!warned) {
        warned = true;
        CANNOT_ACCEPT.log("cannot accept a peer over tcp: {}", TcpConnection.reason(e));
      }
    }
  }

  private void register(SocketChannel channel) {
    try {
      new IncomingConnection(new TcpConnection(channel, channels, keepaliveOptions)).start();
    } catch (IOException alreadyReset) {
      strays.increment();
    }
  }

  private final class IncomingConnection {
    private final TcpConnection connection;
    private @Nullable TcpHello hello;

    IncomingConnection(TcpConnection connection) {
      this.connection = connection;
    }

    void start() {
      halfOpen.add(this, () -> {});
      connection.await(OP_READ, this::read);
      read();
    }

    void discard() {
      byHello.remove(hello);
      connection.close();
      strays.increment();
    }

    private void read() {
      try {
        TcpHello theirs = connection.readHello();
        if (theirs == null) {
          return;
        }
        if (theirs.version() != TcpHello.VERSION) {
          // Our version lets the dialler tell its user what is wrong.
          connection.sendHello(
              new TcpHello(TcpHello.VERSION, theirs.forKeepalive(), theirs.link()));
          halfOpen.drop(this);
        } else if (byHello.putIfAbsent(theirs, this) != null) {
          halfOpen.drop(this);
        } else {
          hello = theirs;
          connection.await(0);
          pair(theirs.link());
        }
      } catch (IOException e) {
        halfOpen.drop(this);
      }
    }

    private void pair(long link) throws IOException {
      TcpHello answer = new TcpHello(TcpHello.VERSION, false, link);
      IncomingConnection packets = byHello.get(answer);
      IncomingConnection keepalive = byHello.get(new TcpHello(TcpHello.VERSION, true, link));
      if (packets != null && keepalive != null) {
        packets.connection.sendHello(answer);
        packets.markPaired();
        keepalive.markPaired();
        onPair.accept(packets.connection, keepalive.connection);
      }
    }

    private void markPaired() {
      halfOpen.remove(this);
      byHello.remove(hello);
    }
  }
}
