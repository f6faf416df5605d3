package io.nm4j;

import io.nm4j.core.log.Log;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.flow.ScannableSource;
import io.nm4j.flow.ScannableSubscription;
import io.nm4j.flow.Signals;
import io.nm4j.service.ConnectionState;
import io.nm4j.service.ServiceListener;
import io.nm4j.service.ServiceRegistry;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** Runs a service for as long as it is subscribed. */
final class ListenFlux extends Flux<Connection> implements ScannableSource {
  private static final Log TEST_THREW = Log.warning();

  private final ServiceRegistry services;
  private final String service;
  private final Predicate<? super Gate> admits;
  private final NodeMonitor monitor;

  ListenFlux(
      ServiceRegistry services,
      String service,
      Predicate<? super Gate> admits,
      NodeMonitor monitor) {
    this.admits = admits;
    this.monitor = monitor;
    this.services = services;
    this.service = ServiceRegistry.checkName(service);
  }

  @Override
  public void subscribe(CoreSubscriber<? super Connection> subscriber) {
    Service service = new Service(subscriber);
    subscriber.onSubscribe(service);
    service.listener.start();
  }

  private final class Service extends ScannableSubscription<Connection> {
    private final ServiceListener listener =
        new ServiceListener(services, service) {
          @Override
          protected boolean admits(Endpoint caller) {
            try {
              return admits.test((Gate) caller.attachment());
            } catch (Throwable thrown) {
              TEST_THREW.logThrown(
                  thrown, "refusing a caller of service {}, whose test threw", service);
              return false;
            }
          }

          @Override
          protected void accepted(ConnectionState state) {
            emit(state);
          }

          @Override
          protected void finished(@Nullable Throwable error) {
            terminate(error != null ? error : monitor.failure());
          }
        };

    Service(CoreSubscriber<? super Connection> subscriber) {
      super(subscriber);
    }

    @Override
    public void request(long count) {
      if (count > 0) {
        listener.demand(count);
      } else {
        listener.stop(Failures.of(ReceiveSubscription.badRequest(count)));
      }
    }

    @Override
    public void cancel() {
      markCancelled();
      listener.stop();
    }

    private void emit(ConnectionState state) {
      try {
        subscriber.onNext(new Connection(state));
      } catch (Throwable thrown) {
        var _ = state.close();
        listener.stop();
        terminate(Signals.caught(subscriber, thrown));
      }
    }
  }
}
