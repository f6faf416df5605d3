package io.nm4j;

import io.nm4j.NodeHealth.State;
import io.nm4j.core.Engine;
import io.nm4j.core.spi.Failure;
import io.nm4j.status.StatusQuery;
import io.nm4j.status.StatusSampler;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A node's events, health and status. Safe for any thread. */
final class NodeMonitor {
  private final Engine engine;
  private final NodeEventFlux events;
  private volatile boolean closedByUser;

  /** Only before the loop is driven. */
  NodeMonitor(Engine engine) {
    this.engine = engine;
    events = new NodeEventFlux(engine.executor());
    engine.onEvent(events::publish);
    var _ = engine.closed().thenRun(() -> events.end(failure()));
  }

  /** A user is closing the node, so the end of its engine is no failure. */
  void closing() {
    if (!engine.closed().isDone()) {
      closedByUser = true;
    }
  }

  /** Why the engine has stopped, unless it is running or a user closed it. */
  @Nullable Throwable failure() {
    Failure why = engine.closed().getNow(null);
    return why == null || closedByUser ? null : Failures.of(why);
  }

  Flux<NodeEvent> events() {
    return events;
  }

  NodeHealth health(@Nullable Thread progressThread) {
    boolean threadEnded = progressThread != null && !progressThread.isAlive();
    Failure failure = engine.closed().getNow(null);
    if (closedByUser) {
      return new NodeHealth(State.CLOSED, "the node is closed");
    }
    if (failure != null || threadEnded) {
      return new NodeHealth(
          State.FAILED, failure != null ? failure.message() : "the progress thread has ended");
    }
    long blocked = TimeUnit.NANOSECONDS.toMillis(engine.blockedNanos());
    return blocked == 0
        ? new NodeHealth(State.RUNNING, "")
        : new NodeHealth(State.BLOCKED, "a callback has blocked the engine for " + blocked + " ms");
  }

  Mono<NodeStatus> status() {
    return Mono.fromCallable(this::sample).subscribeOn(Schedulers.boundedElastic());
  }

  private @Nullable NodeStatus sample() {
    if (engine.closed().isDone()) {
      throw new GateClosedException("node " + engine.id() + " is closed");
    }
    try {
      StatusQuery everyPeer = new StatusQuery(StatusQuery.MOST_GATES, "");
      return new NodeStatus(new StatusSampler(engine).take(everyPeer));
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
      return null;
    }
  }
}
