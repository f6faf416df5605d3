package io.nm4j.rsocket;

import io.nm4j.Connection;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.log.Log;
import io.nm4j.core.spi.NodeEngine;
import io.rsocket.DuplexConnection;
import io.rsocket.loadbalance.LoadbalanceTarget;
import io.rsocket.transport.ClientTransport;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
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
  private static final Log CANNOT_RESOLVE = Log.warning();

  private final Node node;
  private final Mono<Connection> first;

  /** Null for a transport to a URL. */
  private final @Nullable String address;

  private final Function<String, Mono<Connection>> dial;
  private final TransportOptions options;

  private Nm4jClientTransport(
      Node node,
      Mono<Connection> first,
      @Nullable String address,
      Function<String, Mono<Connection>> dial,
      TransportOptions options) {
    this.node = node;
    this.first = first;
    this.address = address;
    this.dial = dial;
    this.options = options;
  }

  /**
   * Connects as {@link Node#connect(String)} does, so a reconnect finds a restarted server. When
   * the server drains, new requests move to another at that address, and those under way finish
   * where they are.
   */
  public static Nm4jClientTransport create(Node node, String address) {
    return new Nm4jClientTransport(
        node, node.connect(address), address, node::connect, TransportOptions.defaults());
  }

  /** Connects as {@link Node#connect(NodeUrl, String)} does. */
  public static Nm4jClientTransport create(Node node, NodeUrl peer, String service) {
    return new Nm4jClientTransport(
        node, node.connect(peer, service), null, node::connect, TransportOptions.defaults());
  }

  /** A copy with other options. */
  public Nm4jClientTransport with(TransportOptions options) {
    return new Nm4jClientTransport(node, first, address, dial, Objects.requireNonNull(options));
  }

  /**
   * A copy that connects as {@link Node#connectWithSecret} does.
   *
   * @throws IllegalStateException if this transport is for a URL
   */
  public Nm4jClientTransport withSecret(String secret) {
    Function<String, Mono<Connection>> proving = to -> node.connectWithSecret(to, secret);
    return new Nm4jClientTransport(node, proving.apply(fixedAddress()), address, proving, options);
  }

  /**
   * A target for each IP address of the host, for RSocket's load balancer. The host is resolved at
   * once and then at this interval; while that fails, the last list stands.
   *
   * @throws IllegalStateException if this transport is for a URL
   */
  public Flux<List<LoadbalanceTarget>> replicas(Duration refresh) {
    return node.replicas(fixedAddress())
        .doOnError(e -> CANNOT_RESOLVE.log("keeping the last replicas: {}", e.getMessage()))
        .onErrorComplete()
        .repeatWhen(rounds -> rounds.delayElements(refresh))
        .distinctUntilChanged()
        .map(all -> all.stream().map(this::target).toList());
  }

  @Override
  public Mono<DuplexConnection> connect() {
    return Mono.deferContextual(
        context -> {
          NodeEngine engine = NodeAccess.engine(node);
          Function<Connection, FrameConnection> start =
              connection -> FrameConnection.start(connection, engine, options, Context.of(context));
          String any = address;
          return first
              .map(start)
              .map(
                  frames ->
                      any == null
                          ? frames
                          : new MovingConnection(
                              frames, dial.apply(any).map(start), engine, options));
        });
  }

  private LoadbalanceTarget target(String replica) {
    return LoadbalanceTarget.from(
        replica, new Nm4jClientTransport(node, dial.apply(replica), address, dial, options));
  }

  private String fixedAddress() {
    if (address == null) {
      throw new IllegalStateException(
          "this transport is for a node's URL, and not a fixed address");
    }
    return address;
  }
}
