package io.nm4j;

import io.nm4j.core.spi.Completion;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.core.spi.Request;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.Signals;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/** A send or a flush, made and started for each subscription. */
abstract class CompletionMono extends EngineMono<Void> {
  CompletionMono(NodeEngine engine) {
    super(engine);
  }

  /** A {@code Mono} that sends a {@code byte[]} or a segment. */
  static Mono<Void> send(Gate gate, int space, long tag, boolean urgent, Object message) {
    Objects.requireNonNull(message);
    return new CompletionMono(gate.node().engine()) {
      @Override
      Request newRequest(Completion completion) {
        return gate.endpoint().newSend(space, tag, urgent, message, completion);
      }

      @Override
      protected boolean completeNow() {
        return gate.endpoint().trySend(space, tag, message);
      }
    };
  }

  static Mono<Void> gathered(Gate gate, int space, long tag, MemorySegment[] parts) {
    MemorySegment[] copy = parts.clone();
    for (MemorySegment part : copy) {
      RuntimeException refusal = Failures.ofSegment(part, false);
      if (refusal != null) {
        return Mono.error(refusal);
      }
    }
    return send(gate, space, tag, false, copy);
  }

  static Mono<Void> flush(Gate gate) {
    return new CompletionMono(gate.node().engine()) {
      @Override
      Request newRequest(Completion completion) {
        return gate.endpoint().newFlush(completion);
      }
    };
  }

  abstract Request newRequest(Completion completion);

  @Override
  public final void subscribe(CoreSubscriber<? super Void> subscriber) {
    Operation operation = new Operation(this, subscriber);
    subscriber.onSubscribe(operation);
    operation.request.start();
  }

  private static final class Operation implements Completion, Subscription {
    private final CoreSubscriber<?> subscriber;
    private final Request request;

    Operation(CompletionMono mono, CoreSubscriber<?> subscriber) {
      this.subscriber = subscriber;
      request = mono.newRequest(this);
    }

    @Override
    public void request(long count) {}

    @Override
    public void cancel() {
      request.withdraw();
    }

    @Override
    public void finished(@Nullable Failure failure) {
      Signals.terminate(subscriber, failure == null ? null : Failures.of(failure));
    }
  }
}
