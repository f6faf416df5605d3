package io.nm4j.ranks;

import io.nm4j.core.failure.Failure;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.Signals;
import io.nm4j.flow.Withdrawable;
import io.nm4j.ranks.schedule.Schedule;
import io.nm4j.sibling.NodeAccess;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/**
 * A collective that has its place in the order, and its one subscription. Safe for any thread.
 *
 * @param <R> the result of the schedule
 * @param <T> what the subscriber gets for it
 */
final class CollectiveMono<R, T> extends EngineMono<T> {
  private static final int NEW = 0;
  private static final int SUBSCRIBED = 1;
  private static final int RUNNING = 2;
  private static final int SETTLED = 3;
  private static final int CANCELLED = 4;
  private static final VarHandle STATE;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(CollectiveMono.class, "state", int.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  private final Group group;
  private final long number;
  private final long sendNumber;
  private final long signature;
  private final Schedule<R> schedule;
  private final Function<R, @Nullable T> finisher;
  private volatile int state;

  /** The finisher runs in the engine, and must not throw. Its null makes an empty Mono. */
  CollectiveMono(
      Group group,
      long number,
      long sendNumber,
      long signature,
      Schedule<R> schedule,
      Function<R, @Nullable T> finisher) {
    super(group.job.progress);
    this.group = group;
    this.number = number;
    this.sendNumber = sendNumber;
    this.signature = signature;
    this.schedule = schedule;
    this.finisher = finisher;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    if (STATE.compareAndSet(this, NEW, SUBSCRIBED)) {
      subscriber.onSubscribe(new Run(subscriber));
    } else {
      Operators.error(
          subscriber,
          new IllegalStateException(
              Signature.describe(signature)
                  + " allows one subscription; to repeat it, call it again, as in"
                  + " Mono.defer(world::barrier).repeat(n)"));
    }
  }

  private boolean settle() {
    return STATE.compareAndSet(this, RUNNING, SETTLED);
  }

  private final class Run implements Withdrawable, Exchange.Listener<R> {
    private final CoreSubscriber<? super T> subscriber;
    private final Exchange<R> exchange;

    Run(CoreSubscriber<? super T> subscriber) {
      this.subscriber = subscriber;
      this.exchange = new Exchange<>(group, number, sendNumber, signature, schedule, this);
    }

    @Override
    public void request(long count) {
      if (Operators.validate(count)
          && STATE.compareAndSet(CollectiveMono.this, SUBSCRIBED, RUNNING)) {
        group.loop.execute(exchange);
      }
    }

    @Override
    public boolean withdraw() {
      int before;
      while ((before = state) < SETTLED) {
        if (STATE.compareAndSet(CollectiveMono.this, before, CANCELLED)) {
          exchange.cancel();
          return true;
        }
      }
      return before == CANCELLED;
    }

    @Override
    public void succeeded(@Nullable R result) {
      if (settle()) {
        T value = result == null ? null : finisher.apply(result);
        if (value == null) {
          Signals.terminate(subscriber, null);
        } else {
          Signals.succeed(subscriber, value);
        }
      }
    }

    @Override
    public void failed(Failure why) {
      if (settle()) {
        Signals.terminate(subscriber, NodeAccess.exception(why));
      }
    }
  }
}
