package io.nm4j;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.progress.Progress;
import io.nm4j.core.send.Outbox;
import io.nm4j.core.send.SingleSend;
import io.nm4j.flow.EngineMono;
import io.nm4j.flow.Signals;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;

/** Sends one message for each subscription. */
final class SendMono extends EngineMono<Void> {
  private final Outbox outbox;
  private final int space;
  private final long tag;
  private final boolean urgent;

  /** A {@code byte[]} or a {@link MemorySegment}. */
  private final Object message;

  SendMono(Progress progress, Outbox outbox, long tag, boolean urgent, Object message) {
    this(progress, outbox, MessageSource.USER_SPACE, tag, urgent, message);
  }

  SendMono(Progress progress, Outbox outbox, int space, long tag, boolean urgent, Object message) {
    super(progress);
    this.outbox = outbox;
    this.space = space;
    this.tag = tag;
    this.urgent = urgent;
    this.message = message;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Void> subscriber) {
    One send =
        message instanceof byte[] array
            ? new One(this, array, subscriber)
            : new One(this, (MemorySegment) message, subscriber);
    subscriber.onSubscribe(send);
    send.start();
  }

  private static final class One extends SingleSend implements Subscription {
    private final CoreSubscriber<?> subscriber;

    One(SendMono mono, byte[] message, CoreSubscriber<?> subscriber) {
      super(mono.outbox, mono.space, mono.tag, mono.urgent, message);
      this.subscriber = subscriber;
    }

    One(SendMono mono, MemorySegment message, CoreSubscriber<?> subscriber) {
      super(mono.outbox, mono.space, mono.tag, mono.urgent, message);
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {}

    @Override
    public void cancel() {
      withdraw();
    }

    @Override
    protected void finished(@Nullable Failure failure) {
      Signals.terminate(subscriber, failure == null ? null : Failures.of(failure));
    }
  }
}
