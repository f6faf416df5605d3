package io.nm4j;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.progress.Progress;
import io.nm4j.core.receive.Arrival;
import io.nm4j.core.receive.Receive;
import io.nm4j.core.receive.Selector;
import io.nm4j.core.time.Timers;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.Signals;
import io.nm4j.flow.Withdrawable;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** The next message that a selector matches: as a heap message, in a segment, or only described. */
final class ReceiveMono<T> extends EngineMono<T> {
  private final Timers timers;
  private final Selector selector;
  private final Function<Arrival, T> result;
  private @Nullable MemorySegment target;
  private @Nullable Duration timeout;
  private boolean probe;

  private ReceiveMono(Progress progress, Selector selector, Function<Arrival, T> result) {
    super(progress);
    this.timers = progress.loop().timers();
    this.selector = selector;
    this.result = result;
  }

  static ReceiveMono<Message> message(
      Progress progress, Selector from, @Nullable Duration timeout) {
    ReceiveMono<Message> mono = new ReceiveMono<>(progress, from, ReceiveFlux::message);
    mono.timeout = timeout;
    return mono;
  }

  static ReceiveMono<Long> into(Progress progress, Selector from, MemorySegment target) {
    ReceiveMono<Long> mono = new ReceiveMono<>(progress, from, Arrival::length);
    mono.target = target;
    return mono;
  }

  static ReceiveMono<Envelope> probe(Progress progress, Selector from) {
    ReceiveMono<Envelope> mono =
        new ReceiveMono<>(
            progress, from, next -> new Envelope(next.tag(), (Gate) next.source(), next.length()));
    mono.probe = true;
    return mono;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    One one = new One(subscriber);
    subscriber.onSubscribe(one);
    one.start();
  }

  private final class One extends Receive implements Withdrawable {
    private final CoreSubscriber<? super T> subscriber;
    private Timers.@Nullable Timer timer;

    One(CoreSubscriber<? super T> subscriber) {
      super(selector, target);
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {
      if (count > 0) {
        addDemand(1);
      } else {
        refuse(ReceiveFlux.badRequest(count));
      }
    }

    @Override
    protected boolean isProbe() {
      return probe;
    }

    @Override
    protected void registered() {
      Duration patience = timeout;
      if (patience != null) {
        timer = timers.timer(() -> refuse(late(patience)));
        timer.setIn(TimeUnit.NANOSECONDS.convert(patience));
      }
    }

    @Override
    protected void unregistered() {
      if (timer != null) {
        timer.cancel();
      }
    }

    @Override
    protected boolean take(Arrival arrival) {
      T value = result.apply(arrival);
      if (!settle()) {
        return false;
      }
      Signals.succeed(subscriber, value);
      return !probe;
    }

    @Override
    protected void end(Failure why) {
      Signals.terminate(subscriber, Failures.of(why));
    }
  }

  private static Failure late(Duration patience) {
    return Failure.caller(new TimeoutException("no message within " + patience.toMillis() + " ms"));
  }
}
