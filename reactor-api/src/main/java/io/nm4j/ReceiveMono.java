package io.nm4j;

import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.core.spi.Selector;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.Signals;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** The next message that a selector matches: as a heap message, in a segment, or only described. */
final class ReceiveMono<T> extends EngineMono<T> {
  private final EngineExecutor executor;
  private final Selector selector;
  private final Function<IncomingMessage, T> result;
  private @Nullable MemorySegment target;
  private @Nullable Duration timeout;
  private boolean probe;

  private ReceiveMono(NodeEngine engine, Selector selector, Function<IncomingMessage, T> result) {
    super(engine);
    executor = engine.executor();
    this.selector = selector;
    this.result = result;
  }

  static ReceiveMono<Message> message(
      NodeEngine engine, Selector from, @Nullable Duration timeout) {
    ReceiveMono<Message> mono = new ReceiveMono<>(engine, from, ReceiveSubscription::message);
    mono.timeout = timeout;
    return mono;
  }

  static ReceiveMono<Long> into(NodeEngine engine, Selector from, MemorySegment target) {
    ReceiveMono<Long> mono = new ReceiveMono<>(engine, from, IncomingMessage::length);
    mono.target = target;
    return mono;
  }

  static ReceiveMono<Envelope> probe(NodeEngine engine, Selector from) {
    ReceiveMono<Envelope> mono =
        new ReceiveMono<>(
            engine, from, next -> new Envelope(next.tag(), (Gate) next.source(), next.length()));
    mono.probe = true;
    return mono;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    new One(subscriber).start();
  }

  private final class One extends ReceiveSubscription<T> {
    private @Nullable Runnable cancelTimeout;

    One(CoreSubscriber<? super T> subscriber) {
      super(subscriber, selector, target);
    }

    @Override
    public boolean isProbe() {
      return probe;
    }

    @Override
    public void posted() {
      Duration limit = timeout;
      if (limit != null) {
        long nanos = TimeUnit.NANOSECONDS.convert(limit);
        cancelTimeout = executor.schedule(nanos, () -> receive.fail(timedOut(limit)));
      }
    }

    @Override
    public void unposted() {
      if (cancelTimeout != null) {
        cancelTimeout.run();
      }
    }

    @Override
    public boolean take(IncomingMessage incoming) {
      T value = result.apply(incoming);
      if (!receive.settle()) {
        return false;
      }
      Signals.succeed(subscriber, value);
      return !probe;
    }

    @Override
    public void end(Failure why) {
      Signals.terminate(subscriber, Failures.of(why));
    }
  }

  private static Failure timedOut(Duration limit) {
    return Failure.caller(new TimeoutException("no message within " + limit.toMillis() + " ms"));
  }
}
