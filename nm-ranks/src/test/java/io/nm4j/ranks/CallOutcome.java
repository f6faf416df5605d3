package io.nm4j.ranks;

import java.util.ArrayList;
import java.util.List;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Signal;

/** Records every signal of one rank's call, so that a missing or a second one shows. */
final class CallOutcome implements CoreSubscriber<Object> {
  final List<Signal<Object>> endings = new ArrayList<>();
  Object value;
  boolean cancelled;
  Runnable onEnd = () -> {};

  private Subscription subscription;

  boolean isPending() {
    return endings.isEmpty() && !cancelled;
  }

  boolean succeeded() {
    return !endings.isEmpty() && endings.getFirst().isOnComplete();
  }

  /** Null unless it failed. */
  Throwable error() {
    return endings.isEmpty() ? null : endings.getFirst().getThrowable();
  }

  void cancel() {
    if (isPending()) {
      cancelled = true;
      subscription.cancel();
    }
  }

  @Override
  public void onSubscribe(Subscription given) {
    subscription = given;
    given.request(1);
  }

  @Override
  public void onNext(Object result) {
    value = result;
  }

  @Override
  public void onError(Throwable error) {
    endings.add(Signal.error(error));
    onEnd.run();
  }

  @Override
  public void onComplete() {
    endings.add(Signal.complete());
    onEnd.run();
  }
}
