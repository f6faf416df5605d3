package io.nm4j.rsocket;

import io.nm4j.Connection;
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.spi.NodeEngine;
import io.rsocket.Closeable;
import io.rsocket.transport.ServerTransport;
import java.util.Objects;
import java.util.function.Predicate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Serves RSocket as a named service of a node. Immutable. The node stays its caller's to close, and
 * handlers run on its progress thread, where they must not block.
 *
 * <p>Disposing of the started server frees the name and closes each connection once the frames it
 * has queued are sent. Its {@code onClose} completes when they all have. To stop with no failed
 * call, first wait for {@link Node#drain}.
 *
 * {@snippet :
 * RSocketServer.create(acceptor).bindNow(Nm4jServerTransport.create(node, "orders"));
 * }
 */
public final class Nm4jServerTransport implements ServerTransport<Closeable> {
  private final NodeEngine engine;
  private final Flux<Connection> incoming;
  private final TransportOptions options;

  private Nm4jServerTransport(
      NodeEngine engine, Flux<Connection> incoming, TransportOptions options) {
    this.engine = engine;
    this.incoming = incoming;
    this.options = options;
  }

  /** Listens as {@link Node#listen} does. */
  public static Nm4jServerTransport create(Node node, String service) {
    return new Nm4jServerTransport(
        NodeAccess.engine(node), node.listen(service), TransportOptions.defaults());
  }

  /** Listens as {@link Node#listen(String, Predicate)} does. */
  public static Nm4jServerTransport create(
      Node node, String service, Predicate<? super Gate> admits) {
    return new Nm4jServerTransport(
        NodeAccess.engine(node), node.listen(service, admits), TransportOptions.defaults());
  }

  /** A copy with other options. */
  public Nm4jServerTransport with(TransportOptions options) {
    return new Nm4jServerTransport(engine, incoming, Objects.requireNonNull(options));
  }

  @Override
  public Mono<Closeable> start(ConnectionAcceptor acceptor) {
    Objects.requireNonNull(acceptor);
    return Mono.create(started -> new Server(engine, options, acceptor).listen(incoming, started));
  }
}
