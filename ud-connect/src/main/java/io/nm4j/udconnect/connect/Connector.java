package io.nm4j.udconnect.connect;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.time.Timers;
import io.nm4j.udconnect.connect.Connection.Accepting;
import io.nm4j.udconnect.connect.Connection.Confirming;
import io.nm4j.udconnect.connect.Connection.Idle;
import io.nm4j.udconnect.connect.Connection.Requesting;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.mad.Mad;
import io.nm4j.udconnect.mad.MadAttribute;
import io.nm4j.udconnect.mad.MadStatus;
import io.nm4j.udconnect.mad.Management;
import io.nm4j.udconnect.mad.Transaction;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The connection manager: the agent and the client of the handshake. Owned by the engine.
 *
 * <pre>
 * dialler                      acceptor
 *    |-- request ----------------&gt;|  makes a queue pair and takes it to RTS
 *    |&lt;---------- reply or reject-|
 *    |-- ready, or first packet -&gt;|  offers the connection
 * </pre>
 *
 * <p>A request may be a delayed duplicate, so it only gets a new queue pair, which expires unless
 * the dialler confirms it. If both ends dial at once, the lower incarnation ignores the other's
 * request, and the higher one completes its own dial with the connection that it accepts.
 */
public final class Connector<E extends RcEndpoint> implements AutoCloseable {
  /** Makes queue pairs in the state INIT. */
  public interface EndpointFactory<E> {
    E open() throws RefusedException;
  }

  private static final int CLASS = 0x09;
  private static final MadAttribute REQUEST = new MadAttribute(CLASS, 0x10);
  private static final MadAttribute READY = new MadAttribute(CLASS, 0x14);
  private static final MadAttribute DISCONNECT = new MadAttribute(CLASS, 0x15);

  private final DriverHost host;
  private final Management management;
  private final EndpointFactory<E> endpoints;
  private final ConnectionTables<E> tables = new ConnectionTables<>();
  private final Counter crossings;
  private final Counter rejections;

  public Connector(DriverHost host, Management management, EndpointFactory<E> endpoints) {
    this.host = host;
    this.management = management;
    this.endpoints = endpoints;
    crossings = host.counters().counter("ibverbs.connects.crossed");
    rejections = host.counters().counter("ibverbs.connects.rejected");
    management.register(REQUEST, this::onRequest);
    management.register(READY, this::onReady);
    management.register(DISCONNECT, this::onDisconnect);
  }

  /**
   * Starts a handshake.
   *
   * @return an action that cancels it, and does nothing once the listener has been called
   */
  public Runnable dial(ContextAddress remote, ConnectListener<E> listener) throws RefusedException {
    Connection<E> connection = add(remote, endpoints.open());
    Transaction request =
        management.set(
            remote,
            REQUEST,
            connection.message(),
            (status, data) -> onReply(connection, status, data));
    connection.enter(new Requesting<>(request, listener));
    return () -> cancelDial(connection);
  }

  /** A first packet reached this queue pair, which shows that its peer is ready. */
  public void firstPacketReceived(int queuePair) {
    Connection<E> connection = tables.byQueuePair(queuePair);
    if (connection != null) {
      confirm(connection);
    }
  }

  /**
   * Forgets a queue pair that is out of use. One that had no handshake is ignored.
   *
   * @param tellPeer why a disconnect is sent, as the peer cannot learn it in band; null for none
   */
  public void release(int queuePair, @Nullable Rejection tellPeer) {
    Connection<E> connection = tables.byQueuePair(queuePair);
    if (connection != null) {
      ConnectListener<E> listener = connection.listener();
      tables.remove(connection);
      if (tellPeer != null) {
        disconnect(connection, tellPeer);
      }
      if (listener != null) {
        host.timers().timer(() -> listener.failed("its queue pair failed")).setIn(0);
      }
    }
  }

  /** Forgets every connection, with no disconnect and no callback. */
  @Override
  public void close() {
    tables.all().forEach(tables::remove);
  }

  private @Nullable ByteBuffer onRequest(Mad mad) {
    ConnectMessage request = ConnectMessage.decode(mad.data());
    ContextAddress remote = mad.sender();
    if (request.sender() == 0
        || tables.find(remote, known -> known.crossedId == request.sender()) != null) {
      return null;
    }
    Connection<E> repeated = tables.find(remote, known -> known.remoteId == request.sender());
    if (repeated != null) {
      return repeated.message();
    }
    Connection<E> ours = pendingDial(remote);
    if (ours != null && management.address().incarnation() < remote.incarnation()) {
      return null;
    }
    try {
      Connection<E> connection = accept(remote, request);
      connection.crossedId = ours == null ? 0 : ours.id;
      return connection.message();
    } catch (RefusedException e) {
      rejections.increment();
      return ConnectMessage.reject(e.rejection()).encode();
    }
  }

  private Connection<E> accept(ContextAddress remote, ConnectMessage request)
      throws RefusedException {
    Connection<E> connection = add(remote, endpoints.open());
    connection.remoteId = request.sender();
    try {
      connection.end.connect(remote, request.info());
    } catch (RefusedException e) {
      drop(connection, e.getMessage());
      throw e;
    }
    Timers.Timer expiry = host.timers().timer(() -> drop(connection, "it was never confirmed"));
    expiry.setIn(management.timeoutNanos());
    connection.enter(new Accepting<>(expiry));
    return connection;
  }

  private void onReply(Connection<E> connection, MadStatus status, ByteBuffer data) {
    ConnectListener<E> listener = connection.listener();
    if (listener == null) {
      return;
    }
    String refusal = status == MadStatus.OK ? rejection(data) : explain(status);
    if (refusal == null) {
      refusal = connect(connection, ConnectMessage.decode(data));
    }
    if (refusal != null) {
      drop(connection, refusal);
      if (status == MadStatus.STALE) {
        listener.peerGone(refusal);
      } else {
        listener.failed(refusal);
      }
      return;
    }
    Transaction ready =
        management.set(
            connection.remote,
            READY,
            connection.message(),
            (outcome, answer) -> onReadyAnswered(connection, outcome, answer));
    connection.enter(new Confirming<>(ready));
    listener.connected(connection.end);
  }

  /** Returns why it failed, or null. */
  private @Nullable String connect(Connection<E> connection, ConnectMessage reply) {
    connection.remoteId = reply.sender();
    connection.crossedId = reply.crossed();
    try {
      connection.end.connect(connection.remote, reply.info());
      return null;
    } catch (RefusedException e) {
      disconnect(connection, Rejection.NO_PATH);
      return e.getMessage();
    }
  }

  private ByteBuffer onReady(Mad mad) {
    long id = ConnectMessage.decode(mad.data()).receiver();
    Connection<E> connection = tables.find(mad.sender(), known -> known.id == id);
    if (connection == null) {
      return ConnectMessage.reject(Rejection.UNKNOWN_CONNECTION).encode();
    }
    confirm(connection);
    return connection.message();
  }

  private void onReadyAnswered(Connection<E> connection, MadStatus status, ByteBuffer data) {
    connection.enter(new Idle<>());
    // A timeout is left to the connection's keepalives, which tell a paused peer from a dead one.
    String refusal = status == MadStatus.OK ? rejection(data) : null;
    if (refusal != null) {
      drop(connection, refusal);
    }
  }

  private ByteBuffer onDisconnect(Mad mad) {
    ConnectMessage message = ConnectMessage.decode(mad.data());
    long id = message.sender();
    Connection<E> connection = tables.find(mad.sender(), known -> known.remoteId == id);
    String reason = "the peer's end of the connection failed";
    if (connection != null && id != 0 && message.rejection() == Rejection.TIMED_OUT) {
      tables.remove(connection);
      connection.end.timedOutAtPeer(reason);
    } else if (connection != null && id != 0) {
      drop(connection, reason);
    }
    return ByteBuffer.allocate(0);
  }

  private void confirm(Connection<E> connection) {
    if (connection.state() instanceof Confirming) {
      connection.enter(new Idle<>());
    } else if (connection.state() instanceof Accepting) {
      connection.enter(new Idle<>());
      Connection<E> ours = pendingDial(connection.remote);
      ConnectListener<E> listener = ours == null ? null : ours.listener();
      if (ours == null || listener == null) {
        connection.end.accepted();
      } else {
        crossings.increment();
        cancelDial(ours);
        listener.connected(connection.end);
      }
    }
  }

  private void cancelDial(Connection<E> connection) {
    if (connection.state() instanceof Requesting) {
      drop(connection, "the dial was given up");
      disconnect(connection, Rejection.UNKNOWN_CONNECTION);
    }
  }

  private void disconnect(Connection<E> connection, Rejection why) {
    ByteBuffer message = ConnectMessage.decode(connection.message()).because(why).encode();
    management.set(connection.remote, DISCONNECT, message, (_, _) -> {});
  }

  private Connection<E> add(ContextAddress remote, E end) {
    Connection<E> connection = new Connection<>(host.random().nextLong() | 1, remote, end);
    tables.add(connection);
    return connection;
  }

  private void drop(Connection<E> connection, String reason) {
    tables.remove(connection);
    connection.end.dropped(reason);
  }

  private @Nullable Connection<E> pendingDial(ContextAddress remote) {
    return tables.find(remote, known -> known.state() instanceof Requesting);
  }

  private static @Nullable String rejection(ByteBuffer data) {
    Rejection rejection = ConnectMessage.decode(data).rejection();
    return rejection == null ? null : "the peer refused: " + rejection.explanation;
  }

  private static String explain(MadStatus status) {
    return switch (status) {
      case STALE -> "the node of this URL has gone, and another now has its address";
      case BAD_VERSION, UNSUPPORTED -> "the peer runs another version of the handshake";
      default -> "no answer to our datagrams within peer.timeout";
    };
  }
}
