package io.nm4j;

import io.nm4j.flow.Signals;
import io.nm4j.service.ConnectionState;
import io.nm4j.service.ServiceListener;
import io.nm4j.service.ServiceRegistry;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** Runs a service for as long as it is subscribed. */
final class ListenFlux extends Flux<Connection> {
  private final ServiceRegistry services;
  private final String service;

  ListenFlux(ServiceRegistry services, String service) {
    this.services = services;
    this.service = ServiceRegistry.checkName(service);
  }

  @Override
  public void subscribe(CoreSubscriber<? super Connection> subscriber) {
    Service listener = new Service(subscriber);
    subscriber.onSubscribe(listener);
    listener.start();
  }

  private final class Service extends ServiceListener implements Subscription {
    private final CoreSubscriber<? super Connection> subscriber;

    Service(CoreSubscriber<? super Connection> subscriber) {
      super(ListenFlux.this.services, service);
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {
      if (count > 0) {
        demand(count);
      } else {
        stop(Failures.of(ReceiveSubscription.badRequest(count)));
      }
    }

    @Override
    public void cancel() {
      stop();
    }

    @Override
    protected void accepted(ConnectionState state) {
      try {
        subscriber.onNext(new Connection(state));
      } catch (Throwable thrown) {
        var _ = state.close();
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
