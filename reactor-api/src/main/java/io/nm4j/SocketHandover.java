package io.nm4j;

import io.nm4j.bridge.SocketWireup;
import io.nm4j.core.Engine;
import io.nm4j.core.driver.Channels;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.wire.Contact;
import io.nm4j.tcp.TcpDriver;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.security.Principal;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * The implementation of {@link SocketWireup}. The caller looks the accepting node up on the socket,
 * as at a fixed address. The sealed URL that it gets holds a ticket, which is the name of a service
 * that takes one connection. Owned by the engine.
 */
final class SocketHandover implements SocketWireup {
  private static final String TICKET = "ticket";
  private static final int TICKET_BYTES = 16;

  private final Node node;
  private final Engine engine;
  private final TcpDriver tcp;

  SocketHandover(Node node) {
    this.node = node;
    engine = node.engine();
    if (!(engine.driver(DriverNames.TCP) instanceof TcpDriver running)) {
      throw new IllegalStateException(
          "a host and port need the tcp driver, but " + engine.idleDrivers().get(DriverNames.TCP));
    }
    tcp = running;
    Engine.prepareResolve();
  }

  @Override
  public Channels channels() throws IOException {
    return engine.host().descriptors().channels();
  }

  @Override
  public boolean mayServeOtherHosts() {
    return FixedAddresses.mayServeOtherHosts(node.settings(), node.secrets());
  }

  @Override
  public Mono<Opened> accept(SocketChannel socket) {
    return Mono.create(result -> new Acceptance(result).start(socket));
  }

  @Override
  public Mono<Opened> connect(SocketChannel socket, String host) {
    return Mono.<List<String>>create(
            read ->
                node.secrets().fetch(engine.host(), read.onCancel(() -> close(socket))::success))
        .flatMap(secrets -> lookUp(socket, host, secrets))
        .onErrorMap(FailureException.class, e -> Failures.of(e.failure()));
  }

  private Mono<Opened> lookUp(SocketChannel socket, String host, List<String> secrets) {
    RecordingRoute route;
    try {
      route = new RecordingRoute(tcp.routeOver(socket, host));
    } catch (IOException e) {
      close(socket);
      return Mono.error(e);
    }
    return Mono.fromFuture(engine.resolveOver(DriverNames.TCP, route, secrets), true)
        .flatMap(
            contact -> {
              byte[] ticket = Objects.requireNonNullElse(contact.address(TICKET), new byte[1]);
              return node.connect(new NodeUrl(contact.without(TICKET)), service(ticket));
            })
        .map(connection -> new Opened(connection, route.principal()));
  }

  /** For a socket that the driver has not taken. */
  private static void close(SocketChannel socket) {
    try {
      socket.close();
    } catch (IOException alreadyBroken) {
      // Its descriptor is free all the same.
    }
  }

  private static String service(byte[] ticket) {
    return "socket " + HexFormat.of().formatHex(ticket);
  }

  /** The wait for one caller's connection. */
  private final class Acceptance {
    private final MonoSink<Opened> result;
    private final byte[] ticket = new byte[TICKET_BYTES];
    private @Nullable Principal principal;

    Acceptance(MonoSink<Opened> result) {
      this.result = result;
      engine.host().random().nextBytes(ticket);
    }

    void start(SocketChannel socket) {
      // The hello, the look-up and the gate may each take a peer.timeout.
      Runnable cancelDeadline =
          engine.executor().schedule(3 * engine.peerTimeout().toNanos(), this::refused);
      Disposable listener =
          node.listen(service(ticket))
              .next()
              .subscribe(
                  connection -> result.success(new Opened(connection, principal)),
                  result::error,
                  result::success);
      result.onDispose(
          () -> {
            listener.dispose();
            cancelDeadline.run();
          });
      try {
        tcp.adopt(socket, this::answer, this::refused);
      } catch (IOException alreadyReset) {
        refused();
      }
    }

    private @Nullable LinkListener answer(Link link) {
      principal = link.peer().principal();
      // A loopback address would lead a caller on another host astray. The socket serves instead.
      Contact own =
          tcp.isLoopbackOnly() ? engine.contact().without(DriverNames.TCP) : engine.contact();
      return engine.acceptCaller(
          DriverNames.TCP,
          link,
          then -> node.secrets().fetch(engine.host(), then),
          own.withAddress(TICKET, ticket),
          this::refused);
    }

    private void refused() {
      result.success();
    }
  }

  /** Keeps its link, to tell whom the server's certificate names. */
  private static final class RecordingRoute implements Route {
    private final Route route;
    private @Nullable Link link;

    RecordingRoute(Route route) {
      this.route = route;
    }

    @Override
    public Link dial(LinkListener listener) throws UnusableException {
      link = route.dial(listener);
      return link;
    }

    @Override
    public String description() {
      return route.description();
    }

    @Nullable Principal principal() {
      return link == null ? null : link.peer().principal();
    }
  }
}
