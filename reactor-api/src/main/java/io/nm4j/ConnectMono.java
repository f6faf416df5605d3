package io.nm4j;

import io.nm4j.core.spi.Failure;
import io.nm4j.flow.Signals;
import io.nm4j.service.ConnectionState;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/** Opens a connection for each subscriber, once that has demand. A cancel closes it again. */
final class ConnectMono extends Mono<Connection> {
  private final Gate gate;
  private final String service;

  ConnectMono(Gate gate, String service) {
    this.gate = gate;
    this.service = service;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Connection> subscriber) {
    subscriber.onSubscribe(new Call(subscriber));
  }

  private final class Call implements ConnectionState.Caller, Subscription {
    private final CoreSubscriber<? super Connection> subscriber;
    private final AtomicBoolean requested = new AtomicBoolean();
    private final AtomicBoolean over = new AtomicBoolean();

    /** Belongs to the engine. */
    private @Nullable ConnectionState state;

    Call(CoreSubscriber<? super Connection> subscriber) {
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {
      if (!requested.getAndSet(true)) {
        gate.endpoint().executor().execute(() -> dial(count));
      }
    }

    @Override
    public void cancel() {
      if (!over.getAndSet(true)) {
        gate.endpoint().executor().execute(this::closeIfOpened);
      }
    }

    @Override
    public void accepted(ConnectionState accepted) {
      if (!over.getAndSet(true)) {
        Signals.succeed(subscriber, new Connection(accepted));
      }
    }

    @Override
    public void refused(String reason) {
      failed(Failure.caller(new ConnectionRefusedException(reason)));
    }

    @Override
    public void failed(Failure why) {
      if (!over.getAndSet(true)) {
        Signals.terminate(subscriber, Failures.of(why));
      }
    }

    private void dial(long count) {
      if (count <= 0) {
        failed(ReceiveSubscription.badRequest(count));
      } else if (!over.get()) {
        state = gate.multiplexer().connect(service, this);
      }
    }

    private void closeIfOpened() {
      if (state != null) {
        var _ = state.close();
      }
    }
  }
}
