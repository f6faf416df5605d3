package io.nm4j;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.receive.Arrival;
import io.nm4j.core.receive.Receive;
import io.nm4j.core.receive.Selector;
import io.nm4j.flow.Signals;
import io.nm4j.flow.Withdrawable;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** The messages that a selector matches, as heap messages or through a decoder. */
final class ReceiveFlux<T> extends Flux<T> {
  private final Selector selector;
  private final MessageView view;
  private final @Nullable Decoder<? extends T> decoder;

  /** Without a decoder, {@code T} must be {@link Message}. */
  ReceiveFlux(Selector selector, MessageView view, @Nullable Decoder<? extends T> decoder) {
    this.selector = selector;
    this.view = view;
    this.decoder = decoder;
  }

  static Message message(Arrival arrival) {
    return new Message(arrival.bytes(), arrival.tag(), (Gate) arrival.source());
  }

  static Failure badRequest(long count) {
    return Failure.caller(
        new IllegalArgumentException("rule 3.9: a request must be positive, not " + count));
  }

  @Override
  public void subscribe(CoreSubscriber<? super T> subscriber) {
    Stream<T> stream = new Stream<>(this, subscriber);
    subscriber.onSubscribe(stream);
    stream.start();
  }

  private static final class Stream<T> extends Receive implements Withdrawable {
    private final CoreSubscriber<? super T> subscriber;
    private final MessageView view;
    private final @Nullable Decoder<? extends T> decoder;

    Stream(ReceiveFlux<T> flux, CoreSubscriber<? super T> subscriber) {
      super(flux.selector, null);
      this.subscriber = subscriber;
      view = flux.view;
      decoder = flux.decoder;
    }

    @Override
    public void request(long count) {
      if (count > 0) {
        addDemand(count);
      } else {
        refuse(badRequest(count));
      }
    }

    @Override
    protected boolean keepsBytes() {
      return decoder == null;
    }

    @Override
    @SuppressWarnings("unchecked") // See the constructor of the flux.
    protected boolean take(Arrival arrival) {
      try {
        T value = decoder == null ? (T) message(arrival) : view.lendTo(decoder);
        if (!isOpen()) {
          return false;
        }
        subscriber.onNext(value);
      } catch (Throwable thrown) {
        if (settle()) {
          Signals.terminate(subscriber, thrown);
        } else {
          Signals.report(thrown);
        }
      }
      return true;
    }

    @Override
    protected void end(Failure why) {
      Signals.terminate(subscriber, Failures.ofStream(why));
    }
  }
}
