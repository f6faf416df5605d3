package io.nm4j.spring;

import io.nm4j.Node;
import io.nm4j.rsocket.HandlerScheduler;
import io.nm4j.rsocket.Nm4jServerTransport;
import io.rsocket.Closeable;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketServer;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.rsocket.server.RSocketServerCustomizer;
import org.springframework.context.SmartLifecycle;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Serves the controllers for as long as the application runs, and drains when it stops. */
final class RSocketService implements SmartLifecycle {
  private static final System.Logger LOG = System.getLogger(RSocketService.class.getName());

  private final Node node;
  private final String service;
  private final Duration drainTimeout;
  private final RSocketServer builder;
  private volatile @Nullable Closeable server;

  RSocketService(
      Node node,
      Nm4jProperties properties,
      SocketAcceptor controllers,
      List<RSocketServerCustomizer> customizers) {
    this.node = node;
    service = properties.service();
    drainTimeout = properties.drainTimeout();
    builder = RSocketServer.create(controllers);
    customizers.forEach(customizer -> customizer.customize(builder));
    if (properties.handlersMayBlock()) {
      builder.interceptors(
          registry -> registry.forResponder(HandlerScheduler.on(Schedulers.boundedElastic())));
    }
  }

  @Override
  public void start() {
    Closeable started = builder.bindNow(Nm4jServerTransport.create(node, service));
    server = started;
    // The node's threads are daemons, so this one keeps the process alive.
    Thread.ofPlatform().daemon(false).name("nm4j-rsocket").start(() -> started.onClose().block());
    LOG.log(System.Logger.Level.INFO, "serving RSocket as \"{0}\"", service);
  }

  @Override
  public void stop() {
    Closeable running = server;
    if (running != null) {
      Mono<Void> late =
          Mono.fromRunnable(
              () ->
                  LOG.log(
                      System.Logger.Level.WARNING,
                      "ending the calls that have outlasted the drain-timeout of {0}",
                      drainTimeout));
      node.drain(service).timeout(drainTimeout, late).block();
      running.dispose();
      running.onClose().block();
      server = null;
    }
  }

  @Override
  public boolean isRunning() {
    return server != null;
  }
}
