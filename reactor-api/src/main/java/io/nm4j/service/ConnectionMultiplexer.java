package io.nm4j.service;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.TagSpaces;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.service.ControlMessage.Kind;
import java.nio.ByteBuffer;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The connections on one gate. Owned by the engine.
 *
 * <p>Each side numbers the connections that it opens, and never uses a number twice. Connection n
 * carries the opener's messages on tag 2n and the answers on tag 2n + 1, so each direction has its
 * own window and a message needs no header.
 */
public final class ConnectionMultiplexer {
  public static final int DATA_SPACE = TagSpaces.LAST - 1;
  static final int CONTROL_SPACE = TagSpaces.LAST;

  /** The connections that one side may have opened on one gate. */
  static final int MAX_CONNECTIONS = 65_536;

  /** A connection lasts until its control messages are answered, and sends three at most. */
  private static final int MAX_CONTROL_MESSAGES = 2 * 3 * MAX_CONNECTIONS;

  final Endpoint gate;
  final ServiceRegistry services;
  final ControlSender control;
  private final EngineExecutor loop;
  private final Counter open;
  private final Counter refused;

  /** By the tag that they receive on, which is odd if they were opened here. */
  private final Long2ObjectHashMap<ConnectionState> connections = new Long2ObjectHashMap<>();

  private @Nullable Failure ended;
  private boolean started;
  private long lastNumber;
  private int openedHere;

  /** Any thread, before the gate connects. */
  public ConnectionMultiplexer(Endpoint gate, ServiceRegistry services) {
    this.gate = gate;
    this.services = services;
    loop = gate.executor();
    control = new ControlSender(gate);
    open = gate.counters().counter(gate.counters().level("connections.open"));
    refused = gate.counters().counter("connections.refused");
    gate.onOpen(this::start);
  }

  /** Asks the peer for a connection. Returns null if the caller has been told why not. */
  public @Nullable ConnectionState connect(String service, ConnectionState.Caller caller) {
    if (ended != null) {
      caller.failed(ended);
      return null;
    }
    if (openedHere == MAX_CONNECTIONS) {
      caller.failed(
          Failure.limit(
              "%s has %d connections that this node opened, which is the limit; close some"
                  .formatted(gate, MAX_CONNECTIONS)));
      return null;
    }
    start();
    openedHere++;
    long tag = 2 * ++lastNumber + 1;
    ConnectionState connection = add(new ConnectionState(this, tag, service, caller));
    control.send(new ControlMessage(Kind.OPEN, tag ^ 1, service));
    return connection;
  }

  /** Tells the other end of the connection that receives on {@code tag} here. */
  void sendControl(long tag, Kind kind) {
    sendControl(tag, kind, "");
  }

  void sendControl(long tag, Kind kind, String text) {
    control.send(new ControlMessage(kind, tag ^ 1, text));
  }

  /** The connections that the peer opened to a service. */
  List<ConnectionState> callersOf(String service) {
    return connections.values().stream()
        .filter(it -> (it.tag & 1) == 0 && it.service().equals(service))
        .toList();
  }

  void remove(long tag) {
    connections.remove(tag);
    open.set(connections.size());
    openedHere -= (int) (tag & 1);
  }

  private ConnectionState add(ConnectionState connection) {
    connections.put(connection.tag, connection);
    open.set(connections.size());
    return connection;
  }

  private void start() {
    if (!started) {
      started = true;
      ReceiveRequest receive =
          gate.select(CONTROL_SPACE, 0, -1).newReceive(null, new ControlReceiver());
      receive.addDemand(Long.MAX_VALUE);
      receive.start();
    }
  }

  @Nullable Failure refuseSend(long tag) {
    ConnectionState connection = connections.get(tag ^ 1);
    return connection != null
        ? connection.refuseSend()
        : Failure.closed("the connection is closed");
  }

  private void controlReceived(byte[] message) {
    ByteBuffer in = ByteBuffer.wrap(message);
    try {
      while (in.hasRemaining() && ended == null) {
        controlReceived(ControlMessage.read(in));
        if (control.backlog() > MAX_CONTROL_MESSAGES) {
          throw new MalformedException("connection notices without reading the answers");
        }
      }
    } catch (MalformedException e) {
      gate.protocolError(e);
    }
  }

  private void controlReceived(ControlMessage message) {
    if (message.kind() == Kind.ABORT && !gate.supports(Feature.CONNECTION_ABORT)) {
      throw new MalformedException("the abort of a connection, which it had not announced");
    }
    ConnectionState connection = connections.get(message.tag());
    if (message.kind() != Kind.OPEN) {
      // A caller that gives up may close a connection which was refused meanwhile.
      if (connection != null) {
        connection.controlReceived(message);
      }
    } else if (connection != null
        || (message.tag() & 1) != 0
        || connections.size() - openedHere == MAX_CONNECTIONS) {
      throw new MalformedException("a connection with a bad number, or one too many");
    } else {
      answer(message.tag(), message.text());
    }
  }

  private void answer(long tag, String service) {
    ServiceListener listener = services.find(service);
    if (listener == null || listener.isFull()) {
      refused.increment();
      sendControl(tag, listener == null ? Kind.NO_SUCH_SERVICE : Kind.BACKLOG_FULL);
    } else if (!listener.admits(gate)) {
      refused.increment();
      sendControl(tag, gate.supports(Feature.SERVICE_NOTICES) ? Kind.DENIED : Kind.NO_SUCH_SERVICE);
    } else {
      ConnectionState connection = add(new ConnectionState(this, tag, service, null));
      sendControl(tag, Kind.ACCEPT);
      listener.offer(connection);
    }
  }

  private void gateEnded(Failure why) {
    ended = why;
    control.clear();
    List.copyOf(connections.values()).forEach(connection -> connection.gateEnded(why));
  }

  /**
   * Acts after each callback returns, since control messages change the tables that are calling it.
   */
  private final class ControlReceiver implements ReceiveHandler {

    @Override
    public boolean isInternal() {
      return true;
    }

    @Override
    public boolean take(IncomingMessage message) {
      byte[] batch = message.bytes();
      loop.defer(() -> controlReceived(batch));
      return true;
    }

    @Override
    public void end(Failure why) {
      loop.defer(() -> gateEnded(why));
    }
  }
}
