package io.nm4j;

import io.nm4j.core.spi.Failure;
import io.nm4j.flow.ScannableSource;
import io.nm4j.flow.ScannableSubscription;
import io.nm4j.service.ConnectionState;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/** Opens a connection for each subscriber, once that has demand. A cancel closes it again. */
final class ConnectMono extends Mono<Connection> implements ScannableSource {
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

  private final class Call extends ScannableSubscription<Connection>
      implements ConnectionState.Caller {
    private final AtomicBoolean requested = new AtomicBoolean();
    private final AtomicBoolean over = new AtomicBoolean();

    /** Belongs to the engine. */
    private @Nullable ConnectionState state;

    Call(CoreSubscriber<? super Connection> subscriber) {
      super(subscriber);
    }

    @Override
    public void request(long count) {
      if (!requested.getAndSet(true)) {
        gate.endpoint().executor().execute(() -> dial(count));
      }
    }

    @Override
    public void cancel() {
      markCancelled();
      if (!over.getAndSet(true)) {
        gate.endpoint().executor().execute(this::closeIfOpened);
      }
    }

    @Override
    public void accepted(ConnectionState accepted) {
      if (!over.getAndSet(true)) {
        succeed(new Connection(accepted));
      }
    }

    @Override
    public void refused(String reason) {
      failed(Failure.caller(new ConnectionRefusedException(reason)));
    }

    @Override
    public void failed(Failure why) {
      if (!over.getAndSet(true)) {
        terminate(Failures.of(why));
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
