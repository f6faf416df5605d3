package io.nm4j.ranks;

import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.log.Span;
import io.nm4j.core.log.Trace;
import io.nm4j.core.spi.Failure;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.ScannableSource;
import io.nm4j.flow.ScannableSubscription;
import io.nm4j.flow.Withdrawable;
import io.nm4j.ranks.schedule.Schedule;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/**
 * A collective call that already has its sequence number, and allows one subscription. Safe for any
 * thread.
 *
 * @param <R> the result of the schedule
 * @param <T> what the subscriber gets for it
 */
final class CollectiveMono<R, T> extends EngineMono<T> implements ScannableSource {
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

  private final Communicator comm;
  private final long sequence;
  private final long sendSequence;
  private final long signature;
  private final Schedule<R> schedule;
  private final Function<R, @Nullable T> resultMapper;
  private @Nullable Runnable onAbandoned;
  private volatile int state;

  /** The mapper runs in the engine, and must not throw. If it returns null, the Mono is empty. */
  CollectiveMono(
      Communicator comm,
      long sequence,
      long sendSequence,
      long signature,
      Schedule<R> schedule,
      Function<R, @Nullable T> resultMapper) {
    super(comm.job.engine);
    this.comm = comm;
    this.sequence = sequence;
    this.sendSequence = sendSequence;
    this.signature = signature;
    this.schedule = schedule;
    this.resultMapper = resultMapper;
  }

  /** Sets what the engine runs if the call fails or is cancelled. Only before it is published. */
  CollectiveMono<R, T> onAbandoned(Runnable task) {
    onAbandoned = task;
    return this;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    if (STATE.compareAndSet(this, NEW, SUBSCRIBED)) {
      subscriber.onSubscribe(new CallSubscription(subscriber));
    } else {
      Operators.error(
          subscriber,
          new IllegalStateException(
              CallSignature.describe(signature)
                  + " allows one subscription; to repeat it, call it again, as in"
                  + " Mono.defer(world::barrier).repeat(n)"));
    }
  }

  private void abandoned() {
    if (onAbandoned != null) {
      comm.loop.execute(onAbandoned);
    }
  }

  private boolean settle() {
    return STATE.compareAndSet(this, RUNNING, SETTLED);
  }

  private final class CallSubscription extends ScannableSubscription<T>
      implements Withdrawable, ScheduleRunner.Listener<R> {
    private final ScheduleRunner<R> runner;

    /** Set before the runner is given to the engine, which ends it. */
    private Span span = Span.NONE;

    CallSubscription(CoreSubscriber<? super T> subscriber) {
      super(subscriber);
      this.runner = new ScheduleRunner<>(comm, sequence, sendSequence, signature, schedule, this);
    }

    @Override
    public void request(long count) {
      if (Operators.validate(count)
          && STATE.compareAndSet(CollectiveMono.this, SUBSCRIBED, RUNNING)) {
        if (Trace.isOn()) {
          span =
              Trace.collective(CallSignature.describe(signature), sequence, comm.rank, comm.size);
        }
        comm.loop.execute(runner);
      }
    }

    @Override
    public boolean withdraw() {
      int before;
      while ((before = state) < SETTLED) {
        if (STATE.compareAndSet(CollectiveMono.this, before, CANCELLED)) {
          markCancelled();
          runner.cancel();
          abandoned();
          return true;
        }
      }
      return before == CANCELLED;
    }

    @Override
    public void succeeded(@Nullable R result) {
      span.end("completed");
      if (settle()) {
        T value = result == null ? null : resultMapper.apply(result);
        if (value == null) {
          terminate(null);
        } else {
          succeed(value);
        }
      }
    }

    @Override
    public void failed(Failure why) {
      span.end(why.message());
      if (settle()) {
        abandoned();
        terminate(NodeAccess.get().exception(why));
      }
    }
  }
}
