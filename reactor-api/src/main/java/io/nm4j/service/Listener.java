package io.nm4j.service;

import io.nm4j.core.progress.Loop;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * One service, and the connections that wait for its demand. Its public methods are for any thread;
 * the engine calls the protected ones, which must not throw.
 */
public abstract class Listener {
  final String name;
  private final Directory directory;
  private final Loop loop;
  private volatile boolean stopped;

  // The rest belongs to the engine.
  private final ArrayDeque<Channel> backlog = new ArrayDeque<>();
  private long demand;
  private boolean serving;

  protected Listener(Directory directory, String name) {
    this.directory = directory;
    this.name = name;
    loop = directory.loop;
  }

  /** The next connection, for one unit of demand. */
  protected abstract void accepted(Channel channel);

  /** No connection will come; null means that the node has closed. Called once at most. */
  protected abstract void finished(@Nullable Throwable error);

  /** Takes the name before it returns, so a peer that is told to connect finds it. */
  public final void start() {
    if (!directory.add(this)) {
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
    directory.remove(this);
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
    return backlog.size() - directory.backlog >= demand;
  }

  final void offer(Channel channel) {
    backlog.add(channel);
    serve();
  }

  private void begin() {
    if (directory.isClosed()) {
      stop(null);
    } else if (!stopped) {
      serving = true;
      loop.operationOpened();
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
      Channel channel = backlog.remove();
      channel.inbound.claim();
      accepted(channel);
    }
  }

  private void retire() {
    if (serving) {
      serving = false;
      loop.operationClosed();
    }
    while (!backlog.isEmpty()) {
      var _ = backlog.remove().close();
    }
  }
}
