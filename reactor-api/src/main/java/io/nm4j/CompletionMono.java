package io.nm4j;

import io.nm4j.core.spi.Completion;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.core.spi.Request;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.ScannableSource;
import io.nm4j.flow.ScannableSubscription;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A send or a flush, made and started for each subscription. */
abstract class CompletionMono extends EngineMono<Void> implements ScannableSource {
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

      @Override
      public String toString() {
        return "SendMono";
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

  /** A {@code Mono} that sends a segment, or fails if the progress thread could not read that. */
  static Mono<Void> sendSegment(
      Gate gate, int space, long tag, boolean urgent, MemorySegment message) {
    RuntimeException refusal = Failures.ofSegment(message, false);
    return refusal != null ? Mono.error(refusal) : send(gate, space, tag, urgent, message);
  }

  /** Sends each element synchronously, with at most so many that the peer has not emitted. */
  static Mono<Void> bounded(
      Gate gate, int space, long tag, Publisher<byte[]> messages, int maxInFlight) {
    if (maxInFlight < 1) {
      throw new IllegalArgumentException(
          "maxInFlight is " + maxInFlight + ", and must be at least 1");
    }
    Function<byte[], Mono<Void>> send =
        message ->
            new CompletionMono(gate.node().engine()) {
              @Override
              Request newRequest(Completion completion) {
                return gate.endpoint().newSynchronousSend(space, tag, message, completion);
              }
            };
    return Flux.from(messages).flatMap(send, maxInFlight).then();
  }

  static Mono<Void> flush(Gate gate) {
    return new CompletionMono(gate.node().engine()) {
      @Override
      Request newRequest(Completion completion) {
        return gate.endpoint().newFlush(completion);
      }

      @Override
      public String toString() {
        return "FlushMono";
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

  private static final class Operation extends ScannableSubscription<Void> implements Completion {
    private final Request request;

    Operation(CompletionMono mono, CoreSubscriber<? super Void> subscriber) {
      super(subscriber);
      request = mono.newRequest(this);
    }

    @Override
    public void request(long count) {}

    @Override
    public void cancel() {
      markCancelled();
      request.withdraw();
    }

    @Override
    public void finished(@Nullable Failure failure) {
      terminate(failure == null ? null : Failures.of(failure));
    }
  }
}
