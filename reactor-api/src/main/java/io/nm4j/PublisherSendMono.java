package io.nm4j;

import io.nm4j.core.spi.ElementSource;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.PublisherSendRequest;
import io.nm4j.flow.Signals;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Sends a message for each element of a publisher. Its source is user code that belongs on the
 * progress thread, so a thread that blocks on it does not borrow the engine.
 */
final class PublisherSendMono<T> extends Mono<Void> {
  private static final Subscription CANCELLED = Operators.cancelledSubscription();

  private final Endpoint gate;
  private final int space;
  private final long tag;
  private final boolean holdsTag;
  private final Publisher<? extends T> source;
  private final @Nullable Encoder<? super T> encoder;

  /** Without an encoder, {@code T} must be {@code byte[]}. */
  PublisherSendMono(
      Endpoint gate,
      int space,
      long tag,
      boolean holdsTag,
      Publisher<? extends T> source,
      @Nullable Encoder<? super T> encoder) {
    this.gate = gate;
    this.space = space;
    this.tag = tag;
    this.holdsTag = holdsTag;
    this.source = source;
    this.encoder = encoder;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Void> subscriber) {
    SourceSubscriber<T> sender = new SourceSubscriber<>(this, subscriber);
    subscriber.onSubscribe(sender);
    try {
      Flux.from(source).subscribe(sender);
    } catch (RuntimeException e) {
      sender.onError(e);
    }
    sender.send.start();
  }

  private static final class SourceSubscriber<T>
      implements ElementSource<T>, CoreSubscriber<T>, Subscription {
    private final PublisherSendRequest<T> send;
    private final CoreSubscriber<?> subscriber;
    private final @Nullable Encoder<? super T> encoder;
    private final WritableView view;
    private final AtomicReference<@Nullable Subscription> upstream = new AtomicReference<>();

    SourceSubscriber(PublisherSendMono<T> mono, CoreSubscriber<?> subscriber) {
      send = mono.gate.newPublisherSend(mono.space, mono.tag, mono.holdsTag, this);
      this.subscriber = subscriber;
      encoder = mono.encoder;
      view = new WritableView(mono.gate.executor());
    }

    @Override
    public Context currentContext() {
      return subscriber.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      if (upstream.compareAndSet(null, subscription)) {
        send.ready();
      } else {
        subscription.cancel();
      }
    }

    @Override
    public void onNext(T element) {
      send.accept(element);
    }

    @Override
    public void onError(Throwable error) {
      send.complete(error);
    }

    @Override
    public void onComplete() {
      send.complete(null);
    }

    @Override
    public void request(long count) {}

    @Override
    public void cancel() {
      send.withdraw();
    }

    @Override
    public void requestElements(int count) {
      Subscription subscription = upstream.get();
      try {
        if (subscription != null) {
          subscription.request(count);
        }
      } catch (Throwable thrown) {
        send.complete(thrown);
      }
    }

    @Override
    public void cancelElements() {
      Subscription subscription = upstream.getAndSet(CANCELLED);
      try {
        if (subscription != null) {
          subscription.cancel();
        }
      } catch (Throwable thrown) {
        Signals.report(thrown);
      }
    }

    @Override
    public void discard(T element) {
      try {
        Operators.onDiscard(element, currentContext());
      } catch (Throwable thrown) {
        Signals.report(thrown);
      }
    }

    @Override
    public int size(T element) {
      return encoder == null ? ((byte[]) element).length : encoder.size(element);
    }

    @Override
    public void encode(T element, byte[] target, int offset, int size) {
      if (encoder == null) {
        System.arraycopy((byte[]) element, 0, target, offset, size);
      } else {
        view.encodeWith(encoder, element, target, offset, size);
      }
    }

    @Override
    public byte @Nullable [] asArray(T element) {
      return encoder == null ? (byte[]) element : null;
    }

    @Override
    public void finished(@Nullable Failure failure) {
      Signals.terminate(subscriber, failure == null ? null : Failures.of(failure));
    }
  }
}
