package io.nm4j;

import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.GateEvent;
import io.nm4j.flow.Signals;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;

/**
 * A node's events. Any thread may subscribe; the engine owns each subscriber's backlog.
 *
 * <p>Every signal is a submitted task, and so runs on the progress thread. A subscriber therefore
 * need not count as an open operation, which would keep callers of {@code block()} from driving the
 * engine.
 */
final class NodeEventFlux extends Flux<NodeEvent> {
  static final int BACKLOG = 1024;

  private final EngineExecutor engine;
  private final List<EventSubscription> subscriptions = new CopyOnWriteArrayList<>();
  private boolean ended;
  private @Nullable Throwable failure;

  NodeEventFlux(EngineExecutor engine) {
    this.engine = engine;
  }

  @Override
  public void subscribe(CoreSubscriber<? super NodeEvent> subscriber) {
    EventSubscription subscription = new EventSubscription(subscriber);
    subscriptions.add(subscription);
    subscriber.onSubscribe(subscription);
    engine.submit(subscription::start);
  }

  /** In the loop. */
  void publish(GateEvent event) {
    subscriptions.forEach(subscription -> subscription.add(event));
  }

  /** Ends each subscription once it has had its backlog. Null means an orderly close. */
  void end(@Nullable Throwable error) {
    engine.submit(
        () -> {
          ended = true;
          failure = error;
          subscriptions.forEach(EventSubscription::drain);
        });
  }

  private final class EventSubscription implements Subscription {
    private final CoreSubscriber<? super NodeEvent> subscriber;
    private final ArrayDeque<GateEvent> backlog = new ArrayDeque<>();
    private final AtomicLong demand = new AtomicLong();
    private volatile boolean done;
    private volatile @Nullable Throwable badRequest;

    /** Whether {@code onSubscribe} has returned, before which nothing may be signalled. */
    private boolean started;

    private long missed;

    EventSubscription(CoreSubscriber<? super NodeEvent> subscriber) {
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {
      if (count <= 0) {
        badRequest = new IllegalArgumentException("rule 3.9: a request of " + count);
        engine.submit(this::drain);
      } else if (demand.getAndAccumulate(count, Operators::addCap) == 0) {
        engine.submit(this::drain);
      }
    }

    @Override
    public void cancel() {
      done = true;
      subscriptions.remove(this);
    }

    void start() {
      started = true;
      drain();
    }

    void add(GateEvent event) {
      if (backlog.isEmpty()) {
        engine.submit(this::drain);
      } else if (backlog.size() == BACKLOG) {
        backlog.remove();
        missed++;
      }
      backlog.add(event);
    }

    void drain() {
      if (!started) {
        return;
      }
      try {
        while (!done && badRequest == null && !backlog.isEmpty() && demand.get() > 0) {
          NodeEvent event = new NodeEvent(backlog.remove(), missed);
          missed = 0;
          demand.decrementAndGet();
          subscriber.onNext(event);
        }
      } catch (Throwable thrown) {
        terminate(thrown);
      }
      if (badRequest != null) {
        terminate(badRequest);
      } else if (ended && (backlog.isEmpty() || failure != null)) {
        terminate(failure);
      }
    }

    private void terminate(@Nullable Throwable error) {
      if (!done) {
        cancel();
        Signals.terminate(subscriber, error);
      }
    }
  }
}
