package io.nm4j;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.memory.Access;
import io.nm4j.core.memory.Accesses;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.Signals;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/** One operation on a peer's memory for each subscription. It starts at the first request. */
final class AccessMono<T> extends EngineMono<T> {
  /** Makes the value to emit, or null for none. */
  interface Result<T> {
    @Nullable T of(Access.Spec spec, long oldValue);
  }

  private final Accesses accesses;
  private final Supplier<Access.Spec> specs;
  private final Result<T> result;

  AccessMono(Gate gate, Supplier<Access.Spec> specs, Result<T> result) {
    super(gate.node().progress());
    accesses = gate.core().memory().accesses();
    this.specs = specs;
    this.result = result;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    One one = new One(specs.get(), subscriber);
    subscriber.onSubscribe(one);
    one.arrive();
  }

  private final class One extends Access implements Subscription {
    private final Spec spec;
    private final CoreSubscriber<? super T> subscriber;
    private final AtomicBoolean requested = new AtomicBoolean();
    private final AtomicBoolean otherArrived = new AtomicBoolean();

    One(Spec spec, CoreSubscriber<? super T> subscriber) {
      super(accesses, spec);
      this.spec = spec;
      this.subscriber = subscriber;
    }

    /** Called once for the first request and once when onSubscribe has returned, in any order. */
    void arrive() {
      if (otherArrived.getAndSet(true)) {
        start();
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
      withdraw();
    }

    @Override
    protected void finished(@Nullable Failure failure, long oldValue) {
      T value = failure == null ? result.of(spec, oldValue) : null;
      if (value != null) {
        Signals.succeed(subscriber, value);
      } else {
        Signals.terminate(subscriber, failure == null ? null : Failures.of(failure));
      }
    }
  }
}
