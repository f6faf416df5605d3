package io.nm4j.service;

import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.EngineExecutor;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * One service, and the connections that wait for its demand. Its public methods are for any thread;
 * the engine calls the protected ones, which must not throw.
 */
public abstract class ServiceListener {
  final String name;
  private final ServiceRegistry services;
  private final EngineExecutor loop;
  private volatile boolean stopped;

  // The rest belongs to the engine.
  private final ArrayDeque<ConnectionState> backlog = new ArrayDeque<>();
  private long demand;
  private boolean serving;

  protected ServiceListener(ServiceRegistry services, String name) {
    this.services = services;
    this.name = name;
    loop = services.loop;
  }

  /** Whether a caller on this gate may connect. */
  protected abstract boolean admits(Endpoint caller);

  /** The next connection, for one unit of demand. */
  protected abstract void accepted(ConnectionState connection);

  /** No connection will come; null means that the node has closed. Called once at most. */
  protected abstract void finished(@Nullable Throwable error);

  /** Takes the name before it returns, so a peer that is told to connect finds it. */
  public final void start() {
    if (!services.add(this)) {
      stop(new IllegalStateException("this node already listens for service \"" + name + "\""));
    } else if (stopped) {
      stop();
    } else {
      loop.execute(this::begin);
    }
  }

  /** Adds a positive amount of demand. */
  public final void demand(long count) {
    if (loop.inLoop()) {
      addDemand(count);
    } else {
      loop.submit(() -> addDemand(count));
    }
  }

  /** Frees the name before it returns, and closes the connections that were not handed over. */
  public final void stop() {
    stopped = true;
    services.remove(this);
    loop.execute(this::retire);
  }

  /** Ends, in turn with its other signals. */
  public final void stop(@Nullable Throwable error) {
    loop.execute(
        () -> {
          if (!stopped) {
            stop();
            finished(error);
          }
        });
  }

  final boolean isFull() {
    return backlog.size() - services.backlog >= demand;
  }

  final void offer(ConnectionState connection) {
    backlog.add(connection);
    serve();
  }

  private void begin() {
    if (services.isClosed()) {
      stop(null);
    } else if (!stopped) {
      serving = true;
      serve();
    }
  }

  private void addDemand(long count) {
    demand = demand + count < 0 ? Long.MAX_VALUE : demand + count;
    if (!backlog.isEmpty()) {
      loop.defer(this::serve);
    }
  }

  private void serve() {
    while (serving && !stopped && demand > 0 && !backlog.isEmpty()) {
      demand--;
      ConnectionState connection = backlog.remove();
      connection.claim();
      accepted(connection);
    }
  }

  private void retire() {
    serving = false;
    while (!backlog.isEmpty()) {
      var _ = backlog.remove().close();
    }
  }
}
