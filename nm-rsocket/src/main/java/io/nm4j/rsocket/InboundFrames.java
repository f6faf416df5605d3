package io.nm4j.rsocket;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nm4j.Message;
import io.nm4j.core.log.Log;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;

/**
 * The frames that a connection receives, for one subscriber, signalled by the engine. Each wraps
 * its message's own array, so a handler may retain it without holding any pooled memory.
 */
final class InboundFrames extends Flux<ByteBuf> {
  private static final Log SUBSCRIBER_THREW = Log.error();

  private final Flux<Message> messages;
  private final DemandPacer pacer;
  private final Runnable onEnd;
  private final Runnable onCancel;
  private final AtomicBoolean subscribed = new AtomicBoolean();
  private volatile @Nullable FrameSubscriber active;

  InboundFrames(Flux<Message> messages, DemandPacer pacer, Runnable onEnd, Runnable onCancel) {
    this.messages = messages;
    this.pacer = pacer;
    this.onEnd = onEnd;
    this.onCancel = onCancel;
  }

  @Override
  public void subscribe(CoreSubscriber<? super ByteBuf> subscriber) {
    if (subscribed.getAndSet(true)) {
      Operators.error(subscriber, new IllegalStateException("frames have only one subscriber"));
    } else {
      messages.subscribe(new FrameSubscriber(subscriber));
    }
  }

  boolean hasSubscriber() {
    return subscribed.get();
  }

  /** Delivers a frame that the pacer made. It makes them only when the demand is unbounded. */
  void inject(byte[] frame) {
    FrameSubscriber target = active;
    if (target != null && !target.terminated) {
      try {
        target.deliver(frame);
      } catch (Throwable thrown) {
        SUBSCRIBER_THREW.logThrown(thrown, "a subscriber threw");
        onCancel.run();
      }
    }
  }

  private final class FrameSubscriber implements CoreSubscriber<Message>, Subscription {
    private final CoreSubscriber<? super ByteBuf> subscriber;
    private Subscription upstream = Operators.emptySubscription();
    private volatile boolean unbounded;
    private volatile boolean terminated;

    FrameSubscriber(CoreSubscriber<? super ByteBuf> subscriber) {
      this.subscriber = subscriber;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      upstream = subscription;
      active = this;
      subscriber.onSubscribe(this);
    }

    @Override
    public void onNext(Message message) {
      if (pacer.received(message.bytes(), unbounded)) {
        deliver(message.bytes());
      }
    }

    @Override
    public void onError(Throwable error) {
      terminated = true;
      onEnd.run();
      subscriber.onError(error);
    }

    @Override
    public void onComplete() {
      terminated = true;
      onEnd.run();
      subscriber.onComplete();
    }

    @Override
    public void request(long count) {
      if (count == Long.MAX_VALUE) {
        unbounded = true;
      }
      upstream.request(count);
    }

    @Override
    public void cancel() {
      terminated = true;
      upstream.cancel();
      onCancel.run();
    }

    void deliver(byte[] frame) {
      // The garbage collector frees it, so there is no reference count to release.
      subscriber.onNext(Unpooled.wrappedBuffer(frame));
    }
  }
}
