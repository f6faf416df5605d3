package io.nm4j;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.gate.Flush;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.progress.Progress;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.Signals;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;

/** Completes once the peer's node holds the sends that had completed at subscription. */
final class FlushMono extends EngineMono<Void> {
  private final GateCore gate;

  FlushMono(Progress progress, GateCore gate) {
    super(progress);
    this.gate = gate;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Void> subscriber) {
    Wait wait = new Wait(subscriber);
    subscriber.onSubscribe(wait);
    gate.flush(wait);
  }

  private static final class Wait extends Flush implements Subscription {
    private volatile @Nullable CoreSubscriber<?> subscriber;

    Wait(CoreSubscriber<?> subscriber) {
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {}

    @Override
    public void cancel() {
      subscriber = null;
    }

    @Override
    protected void finished(@Nullable Failure failure) {
      CoreSubscriber<?> waiting = subscriber;
      if (waiting != null) {
        Signals.terminate(waiting, failure == null ? null : Failures.of(failure));
      }
    }
  }
}
