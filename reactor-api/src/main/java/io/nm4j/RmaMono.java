package io.nm4j;

import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.Request;
import io.nm4j.core.spi.RmaOperation;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.ScannableSource;
import io.nm4j.flow.ScannableSubscription;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/** One operation on a peer's memory for each subscription. It starts at the first request. */
final class RmaMono<T> extends EngineMono<T> implements ScannableSource {
  /** Makes the value to emit, or null for none. */
  interface Result<T> {
    @Nullable T of(RmaOperation spec, long oldValue);
  }

  private final Endpoint endpoint;
  private final Supplier<RmaOperation> specs;
  private final Result<T> result;

  RmaMono(Gate gate, Supplier<RmaOperation> specs, Result<T> result) {
    super(gate.node().engine());
    endpoint = gate.endpoint();
    this.specs = specs;
    this.result = result;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    One one = new One(specs.get(), subscriber);
    subscriber.onSubscribe(one);
    one.arrive();
  }

  private final class One extends ScannableSubscription<T> implements RmaOperation.Handler {
    private final RmaOperation spec;
    private final Request rma;
    private final AtomicBoolean requested = new AtomicBoolean();
    private final AtomicBoolean otherArrived = new AtomicBoolean();

    One(RmaOperation spec, CoreSubscriber<? super T> subscriber) {
      super(subscriber);
      rma = endpoint.newRma(spec, this);
      this.spec = spec;
    }

    /** Called once for the first request and once when onSubscribe has returned, in any order. */
    void arrive() {
      if (otherArrived.getAndSet(true)) {
        rma.start();
      }
    }

    @Override
    public void request(long count) {
      if (Operators.validate(count) && !requested.getAndSet(true)) {
        arrive();
      }
    }

    @Override
    public void cancel() {
      markCancelled();
      rma.withdraw();
    }

    @Override
    public void finished(@Nullable Failure failure, long oldValue) {
      T value = failure == null ? result.of(spec, oldValue) : null;
      if (value != null) {
        succeed(value);
      } else {
        terminate(failure == null ? null : Failures.of(failure));
      }
    }
  }
}
