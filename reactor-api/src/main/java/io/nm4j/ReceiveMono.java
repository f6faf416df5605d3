package io.nm4j;

import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.core.spi.Selector;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.ScannableSource;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/** The next message that a selector matches: as a heap message, in a segment, or only described. */
final class ReceiveMono<T> extends EngineMono<T> implements ScannableSource {
  /** The longest that a timed {@code block} waits for an engine that has not seen its receive. */
  private static final long FIRST_ATTEMPT_TIMEOUT = 250_000_000;

  /** Ends a poll that found nothing. */
  private static final Failure NOTHING_QUEUED = Failure.closed("no message is queued");

  private final EngineExecutor executor;
  private final Selector selector;
  private final Function<IncomingMessage, T> result;
  private @Nullable MemorySegment target;
  private @Nullable Duration timeout;
  private boolean probe;
  private boolean poll;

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

  static <T> Mono<T> into(
      NodeEngine engine, Selector from, MemorySegment target, Function<IncomingMessage, T> result) {
    RuntimeException refusal = Failures.ofSegment(target, true);
    if (refusal != null) {
      return Mono.error(refusal);
    }
    ReceiveMono<T> mono = new ReceiveMono<>(engine, from, result);
    mono.target = target;
    return mono;
  }

  static Envelope envelope(IncomingMessage message) {
    return new Envelope(message.tag(), (Gate) message.source(), message.length());
  }

  static ReceiveMono<Envelope> probe(NodeEngine engine, Selector from) {
    ReceiveMono<Envelope> mono = new ReceiveMono<>(engine, from, ReceiveMono::envelope);
    mono.probe = true;
    return mono;
  }

  /** Makes it complete empty if no message is queued. Only before it is published. */
  ReceiveMono<T> withoutWaiting() {
    poll = true;
    return this;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    new One(subscriber).start();
  }

  private final class One extends ReceiveSubscription<T> {
    // These belong to the engine.
    private @Nullable Runnable cancelTimeout;
    private boolean posted;
    private boolean pollRequested;

    One(CoreSubscriber<? super T> subscriber) {
      super(subscriber, selector, target);
    }

    @Override
    public boolean isProbe() {
      return probe;
    }

    @Override
    public void request(long count) {
      super.request(count);
      if (poll) {
        executor.execute(
            () -> {
              pollRequested = true;
              schedulePollEnd();
            });
      }
    }

    @Override
    public void awaitFirstAttempt(long waitedNanos) {
      if (waitedNanos < FIRST_ATTEMPT_TIMEOUT) {
        // Commands run in order, so this one runs after the receive has been served.
        CloseSignal.awaitDone(
            CompletableFuture.runAsync(() -> {}, executor::submit),
            FIRST_ATTEMPT_TIMEOUT - waitedNanos);
      }
    }

    /** A timer runs only after the receive has been offered what is queued. */
    private void schedulePollEnd() {
      if (pollRequested && posted && cancelTimeout == null && receive.isOpen()) {
        cancelTimeout = executor.schedule(0, () -> receive.fail(NOTHING_QUEUED));
      }
    }

    @Override
    public void posted() {
      posted = true;
      schedulePollEnd();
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
      succeed(value);
      return !probe;
    }

    @Override
    public void end(Failure why) {
      terminate(why == NOTHING_QUEUED ? null : Failures.of(why));
    }
  }

  private static Failure timedOut(Duration limit) {
    return Failure.caller(new TimeoutException("no message within " + limit.toMillis() + " ms"));
  }
}
