package io.nm4j.ranks;

import io.nm4j.core.log.Span;
import io.nm4j.core.log.Trace;
import io.nm4j.core.spi.Failure;
import io.nm4j.ranks.schedule.Schedule;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** A collective call that already has its sequence number, and allows one subscription. */
final class CollectiveMono<T> extends CallMono<T> {
  private final long sequence;
  private final long sendSequence;
  private final long signature;
  private final Schedule schedule;
  private final Supplier<@Nullable T> result;
  private @Nullable Runnable onAbandoned;

  /**
   * The result is made in the engine, and may throw only {@link CollectiveException}. If it is
   * null, the Mono is empty.
   */
  CollectiveMono(
      Communicator comm,
      long sequence,
      long sendSequence,
      long signature,
      Schedule schedule,
      Supplier<@Nullable T> result) {
    super(comm);
    this.sequence = sequence;
    this.sendSequence = sendSequence;
    this.signature = signature;
    this.schedule = schedule;
    this.result = result;
  }

  /** Takes the next place in the world's order of collectives. */
  static <T> CollectiveMono<T> next(
      Communicator comm, long signature, Schedule schedule, Supplier<@Nullable T> result) {
    long sequence = comm.collectivesCalled.getAndIncrement();
    return new CollectiveMono<>(comm, sequence, sequence, signature, schedule, result);
  }

  /** Sets what the engine runs if the call fails or is cancelled. Only before it is published. */
  CollectiveMono<T> onAbandoned(Runnable task) {
    onAbandoned = task;
    return this;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    if (admitOnce(subscriber)) {
      subscriber.onSubscribe(new Subscription(subscriber));
    }
  }

  @Override
  public String toString() {
    return CallSignature.describe(signature);
  }

  private final class Subscription extends CallSubscription<T> implements ScheduleRunner.Listener {
    private final ScheduleRunner runner;
    private Span span = Span.NONE;

    Subscription(CoreSubscriber<? super T> subscriber) {
      super(CollectiveMono.this.comm, subscriber);
      runner = new ScheduleRunner(comm, sequence, sendSequence, signature, schedule, this);
    }

    @Override
    public void run() {
      if (Trace.isOn()) {
        span = Trace.collective(CallSignature.describe(signature), sequence, comm.rank, comm.size);
      }
      runner.run();
    }

    @Override
    void onCancel() {
      runner.cancel();
      abandoned();
    }

    @Override
    public void succeeded() {
      span.end("completed");
      if (!settle()) {
        return;
      }
      T value;
      try {
        value = result.get();
      } catch (CollectiveException malformed) {
        abandoned();
        signalFailure(Failure.caller(malformed));
        return;
      }
      signal(value);
    }

    @Override
    public void failed(Failure why) {
      span.end(why.message());
      if (settle()) {
        abandoned();
        signalFailure(why);
      }
    }

    private void abandoned() {
      if (onAbandoned != null) {
        comm.loop.execute(onAbandoned);
      }
    }
  }
}
