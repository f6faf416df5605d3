package io.nm4j.rsocket;

import io.nm4j.Connection;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.spi.NodeEngine;
import io.rsocket.DuplexConnection;
import io.rsocket.transport.ClientTransport;
import java.util.Objects;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Connects RSocket to a service that an {@link Nm4jServerTransport} runs. Immutable. The node stays
 * its caller's to close, and responses are signalled on its progress thread.
 *
 * {@snippet :
 * RSocketConnector.connectWith(Nm4jClientTransport.create(node, "nm4j://orders-host:7000/orders"));
 * }
 */
public final class Nm4jClientTransport implements ClientTransport {
  private final NodeEngine engine;
  private final Mono<Connection> connector;
  private final TransportOptions options;

  private Nm4jClientTransport(
      NodeEngine engine, Mono<Connection> connector, TransportOptions options) {
    this.engine = engine;
    this.connector = connector;
    this.options = options;
  }

  /** Connects as {@link Node#connect(String)} does, so a reconnect finds a restarted server. */
  public static Nm4jClientTransport create(Node node, String address) {
    return new Nm4jClientTransport(
        NodeAccess.engine(node), node.connect(address), TransportOptions.defaults());
  }

  /** Connects as {@link Node#connect(NodeUrl, String)} does. */
  public static Nm4jClientTransport create(Node node, NodeUrl peer, String service) {
    return new Nm4jClientTransport(
        NodeAccess.engine(node), node.connect(peer, service), TransportOptions.defaults());
  }

  /** A copy with other options. */
  public Nm4jClientTransport with(TransportOptions options) {
    return new Nm4jClientTransport(engine, connector, Objects.requireNonNull(options));
  }

  @Override
  public Mono<DuplexConnection> connect() {
    return Mono.deferContextual(
        context ->
            connector.map(
                connection ->
                    FrameConnection.start(connection, engine, options, Context.of(context))));
  }
}
