package io.nm4j;

import io.nm4j.flow.Signals;
import io.nm4j.service.Channel;
import io.nm4j.service.Directory;
import io.nm4j.service.Listener;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** Runs a service for as long as it is subscribed. */
final class ListenFlux extends Flux<Connection> {
  private final Directory directory;
  private final String service;

  ListenFlux(Directory directory, String service) {
    this.directory = directory;
    this.service = Directory.checkName(service);
  }

  @Override
  public void subscribe(CoreSubscriber<? super Connection> subscriber) {
    Service listener = new Service(subscriber);
    subscriber.onSubscribe(listener);
    listener.start();
  }

  private final class Service extends Listener implements Subscription {
    private final CoreSubscriber<? super Connection> subscriber;

    Service(CoreSubscriber<? super Connection> subscriber) {
      super(ListenFlux.this.directory, service);
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {
      if (count > 0) {
        demand(count);
      } else {
        stop(Failures.of(ReceiveFlux.badRequest(count)));
      }
    }

    @Override
    public void cancel() {
      stop();
    }

    @Override
    protected void accepted(Channel channel) {
      try {
        subscriber.onNext(new Connection(channel));
      } catch (Throwable thrown) {
        var _ = channel.close();
        stop();
        Signals.terminate(subscriber, thrown);
      }
    }

    @Override
    protected void finished(@Nullable Throwable error) {
      Signals.terminate(subscriber, error);
    }
  }
}
