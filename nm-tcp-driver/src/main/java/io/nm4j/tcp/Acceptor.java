package io.nm4j.tcp;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Channels;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.time.Timers;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The listening sockets, and the connections that are not yet a pair. Owned by the engine. */
final class Acceptor {
  /** A real dialler greets at once, so past this many the oldest is a stray. */
  static final int MAX_HALF_OPEN = 256;

  private static final System.Logger LOG = System.getLogger(Acceptor.class.getName());
  private static final int BACKLOG = 2048;
  private static final int ACCEPTS_PER_TURN = 16;
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(100);

  private final Channels channels;
  private final Timers timers;
  private final KeepAlive keepAlive;
  private final BiConsumer<Connection, Connection> onPair;
  private final long timeoutNanos;
  private final Counter strays;
  private final Timers.Timer pause;
  private final List<SelectionKey> listeners = new ArrayList<>();
  private final SequencedSet<Caller> halfOpen = new LinkedHashSet<>();
  private final Map<Greeting, Caller> greeted = new HashMap<>();
  private boolean warned;

  /** Gives {@code onPair} each link's packet connection and sentinel. */
  Acceptor(
      DriverHost host,
      Channels channels,
      KeepAlive keepAlive,
      BiConsumer<Connection, Connection> onPair) {
    this.channels = channels;
    this.keepAlive = keepAlive;
    this.onPair = onPair;
    timers = host.timers();
    timeoutNanos = host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos();
    strays = host.counters().counter("tcp.strays");
    pause = timers.timer(() -> listeners.forEach(key -> channels.change(key, OP_ACCEPT)));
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
    pause.cancel();
    listeners.forEach(channels::close);
    List.copyOf(halfOpen).forEach(Caller::drop);
  }

  private void acceptSome(ServerSocketChannel server) {
    try {
      SocketChannel channel;
      for (int i = 0; i < ACCEPTS_PER_TURN && (channel = server.accept()) != null; i++) {
        admit(channel);
      }
    } catch (IOException e) {
      // Out of descriptors. The caller stays in the backlog, and would keep the engine awake.
      listeners.forEach(key -> channels.change(key, 0));
      pause.setIn(PAUSE_NANOS);
      if (!warned) {
        warned = true;
        LOG.log(Level.WARNING, "cannot accept a peer over tcp: {0}", Connection.reason(e));
      }
    }
  }

  private void admit(SocketChannel channel) {
    if (halfOpen.size() == MAX_HALF_OPEN) {
      halfOpen.getFirst().drop();
    }
    try {
      new Caller(new Connection(channel, channels, keepAlive)).listen();
    } catch (IOException alreadyReset) {
      strays.increment();
    }
  }

  private final class Caller {
    private final Connection connection;
    private final Timers.Timer deadline = timers.timer(this::drop);
    private @Nullable Greeting greeting;

    Caller(Connection connection) {
      this.connection = connection;
    }

    void listen() {
      halfOpen.add(this);
      deadline.setIn(timeoutNanos);
      connection.await(OP_READ, this::read);
      read();
    }

    void drop() {
      forget();
      connection.close();
      strays.increment();
    }

    private void read() {
      try {
        Greeting theirs = connection.readGreeting();
        if (theirs == null) {
          return;
        }
        if (theirs.version() != Greeting.VERSION) {
          // Our version lets the dialler tell its user what is wrong.
          connection.greet(new Greeting(Greeting.VERSION, theirs.sentinel(), theirs.link()));
          drop();
        } else if (greeted.putIfAbsent(theirs, this) != null) {
          drop();
        } else {
          greeting = theirs;
          connection.await(0);
          pair(theirs.link());
        }
      } catch (IOException e) {
        drop();
      }
    }

    private void pair(long link) throws IOException {
      Greeting answer = new Greeting(Greeting.VERSION, false, link);
      Caller packets = greeted.get(answer);
      Caller sentinel = greeted.get(new Greeting(Greeting.VERSION, true, link));
      if (packets != null && sentinel != null) {
        packets.connection.greet(answer);
        packets.forget();
        sentinel.forget();
        onPair.accept(packets.connection, sentinel.connection);
      }
    }

    private void forget() {
      deadline.cancel();
      halfOpen.remove(this);
      greeted.remove(greeting);
    }
  }
}
