package io.nm4j;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.Selector;
import io.nm4j.flow.ScannableSource;
import io.nm4j.flow.Signals;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** The messages that a selector matches, as heap messages or through a decoder. */
final class ReceiveFlux<T> extends Flux<T> implements ScannableSource {
  private final Selector selector;
  private final MessageView view;
  private final @Nullable Decoder<? extends T> decoder;

  /** Without a decoder, {@code T} must be {@link Message}. */
  ReceiveFlux(Selector selector, MessageView view, @Nullable Decoder<? extends T> decoder) {
    this.selector = selector;
    this.view = view;
    this.decoder = decoder;
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    new Many<>(this, subscriber).start();
  }

  private static final class Many<T> extends ReceiveSubscription<T> {
    private final MessageView view;
    private final @Nullable Decoder<? extends T> decoder;

    Many(ReceiveFlux<T> flux, CoreSubscriber<? super T> subscriber) {
      super(subscriber, flux.selector, null);
      view = flux.view;
      decoder = flux.decoder;
    }

    @Override
    public boolean keepsBytes() {
      return decoder == null;
    }

    @Override
    @SuppressWarnings("unchecked") // See the constructor of the flux.
    public boolean take(IncomingMessage incoming) {
      try {
        T value = decoder == null ? (T) message(incoming) : view.decodeWith(decoder);
        if (!receive.isOpen()) {
          discardDecoded(value);
          return false;
        }
        subscriber.onNext(value);
      } catch (Throwable thrown) {
        if (receive.settle()) {
          terminate(Signals.caught(subscriber, thrown));
        } else {
          Signals.report(subscriber, thrown);
        }
      }
      return true;
    }

    /** The message stays queued, but what a decoder made of it may hold resources. */
    private void discardDecoded(T value) {
      if (decoder != null) {
        Signals.discard(subscriber, value);
      }
    }

    @Override
    public void end(Failure why) {
      terminate(Failures.ofStream(why));
    }
  }
}
