package io.nm4j;

import io.nm4j.core.spi.ElementSource;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.PublisherSendRequest;
import io.nm4j.flow.ScannableSource;
import io.nm4j.flow.ScannableSubscription;
import io.nm4j.flow.Signals;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Sends a message for each element of a publisher. Its source is user code that belongs on the
 * progress thread, so a thread that blocks on it does not borrow the engine.
 */
final class PublisherSendMono<T> extends Mono<Void> implements ScannableSource {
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

  @Override
  @SuppressWarnings("rawtypes") // As Scannable declares it.
  public @Nullable Object scanUnsafe(Attr key) {
    return key == Attr.PARENT ? source : ScannableSource.super.scanUnsafe(key);
  }

  private static final class SourceSubscriber<T> extends ScannableSubscription<Void>
      implements ElementSource<T>, CoreSubscriber<T> {
    private final PublisherSendRequest<T> send;
    private final @Nullable Encoder<? super T> encoder;
    private final WritableView view;
    private final AtomicReference<@Nullable Subscription> upstream = new AtomicReference<>();

    /**
     * The source's error while its elements are still being sent; TERMINATED once the send ends.
     */
    private final AtomicReference<@Nullable Throwable> sourceError = new AtomicReference<>();

    /** Belongs to the source, whose signals come one at a time. */
    private boolean sourceEnded;

    SourceSubscriber(PublisherSendMono<T> mono, CoreSubscriber<? super Void> subscriber) {
      super(subscriber);
      send = mono.gate.newPublisherSend(mono.space, mono.tag, mono.holdsTag, this);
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
      if (sourceEnded) {
        Operators.onNextDropped(element, currentContext());
      } else {
        send.accept(element);
      }
    }

    @Override
    public void onError(Throwable error) {
      if (!sourceEnded && sourceError.compareAndSet(null, error)) {
        send.complete(error);
      } else {
        Signals.report(subscriber, error);
      }
      sourceEnded = true;
    }

    @Override
    public void onComplete() {
      sourceEnded = true;
      send.complete(null);
    }

    @Override
    public void request(long count) {}

    @Override
    public void cancel() {
      markCancelled();
      send.withdraw();
      dropSourceError(null);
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
        Signals.report(subscriber, thrown);
      }
    }

    @Override
    public void discard(T element) {
      Signals.discard(subscriber, element);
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
      Throwable error = failure == null ? null : Failures.of(failure);
      boolean fromSource = dropSourceError(error);
      boolean thrown = failure != null && failure.kind() == Failure.Kind.CALLER && !fromSource;
      terminate(error != null && thrown ? Signals.caught(subscriber, error) : error);
    }

    @Override
    @SuppressWarnings("rawtypes") // As Scannable declares it.
    public @Nullable Object scanUnsafe(Attr key) {
      return key == Attr.PARENT ? upstream.get() : super.scanUnsafe(key);
    }

    /**
     * Reports the source's error as dropped, unless the send ends with the same one. An echo's
     * source and its send both fail when the peer goes, each with an exception of its own.
     *
     * @return whether it is the same
     */
    private boolean dropSourceError(@Nullable Throwable signalled) {
      Throwable error = sourceError.getAndSet(Exceptions.TERMINATED);
      if (error == null || error == Exceptions.TERMINATED) {
        return false;
      }
      boolean same =
          signalled != null
              && error.getClass() == signalled.getClass()
              && Objects.equals(error.getMessage(), signalled.getMessage());
      if (!same) {
        Signals.report(subscriber, error);
      }
      return same;
    }
  }
}
