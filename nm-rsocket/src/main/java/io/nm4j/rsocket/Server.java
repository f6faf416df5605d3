package io.nm4j.rsocket;

import io.nm4j.Connection;
import io.nm4j.core.log.Log;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.flow.Signals;
import io.rsocket.Closeable;
import io.rsocket.transport.ServerTransport.ConnectionAcceptor;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/** A started server. Its public methods are for any thread; its connections are the engine's. */
final class Server implements Closeable {
  private static final Log NO_SETUP = Log.debug();

  private final NodeEngine engine;
  private final EngineExecutor executor;
  private final TransportOptions options;
  private final ConnectionAcceptor acceptor;
  private final Disposable.Swap listening = Disposables.swap();
  private final Sinks.Empty<Void> closed = Sinks.empty();
  private final Set<FrameConnection> connections = new HashSet<>();
  private boolean failed;
  private boolean closing;

  Server(NodeEngine engine, TransportOptions options, ConnectionAcceptor acceptor) {
    this.engine = engine;
    executor = engine.executor();
    this.options = options;
    this.acceptor = acceptor;
  }

  void listen(Flux<Connection> incoming, MonoSink<Closeable> started) {
    started.onCancel(this);
    Context context = Context.of(started.contextView());
    listening.update(
        incoming.subscribe(
            accepted -> accept(accepted, context),
            nameTaken -> {
              failed = true;
              started.error(nameTaken);
            },
            () -> executor.execute(this::closeWhenEmpty),
            context));
    // If the name is in use, that error is signalled before this task runs.
    executor.execute(
        () -> {
          if (!failed) {
            started.success(this);
          }
        });
  }

  @Override
  public void dispose() {
    listening.dispose();
    executor.execute(
        () -> {
          closing = true;
          List.copyOf(connections).forEach(FrameConnection::dispose);
          finishIfEmpty();
        });
  }

  @Override
  public boolean isDisposed() {
    return listening.isDisposed();
  }

  @Override
  public Mono<Void> onClose() {
    return Signals.isolate(closed.asMono());
  }

  private void accept(Connection accepted, Context context) {
    FrameConnection connection = FrameConnection.start(accepted, engine, options, context);
    connections.add(connection);
    connection.onClose().onErrorComplete().subscribe(null, null, () -> remove(connection));
    Mono.defer(() -> acceptor.apply(connection))
        .subscribe(
            null,
            error -> {
              NO_SETUP.logThrown(error, "no setup on {}", accepted);
              connection.dispose();
            },
            null,
            context);
  }

  /** The node has closed or is draining, so the connections end by themselves. */
  private void closeWhenEmpty() {
    closing = true;
    finishIfEmpty();
  }

  private void remove(FrameConnection connection) {
    connections.remove(connection);
    finishIfEmpty();
  }

  private void finishIfEmpty() {
    if (closing && connections.isEmpty()) {
      var _ = closed.tryEmitEmpty();
    }
  }
}
