package io.nm4j.flow;

import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.util.context.Context;

/** Keeps what a subscriber throws from reaching its source. */
final class IsolatedMono extends MonoOperator<Void, Void> {
  IsolatedMono(Mono<Void> source) {
    super(source);
  }

  @Override
  public void subscribe(CoreSubscriber<? super Void> subscriber) {
    source.subscribe(new Guard(subscriber));
  }

  private record Guard(CoreSubscriber<? super Void> subscriber) implements CoreSubscriber<Void> {
    @Override
    public Context currentContext() {
      return subscriber.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscriber.onSubscribe(subscription);
    }

    @Override
    public void onNext(Void never) {}

    @Override
    public void onError(Throwable error) {
      Signals.terminate(subscriber, error);
    }

    @Override
    public void onComplete() {
      Signals.terminate(subscriber, null);
    }
  }
}
