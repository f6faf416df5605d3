package io.nm4j.rsocket;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nm4j.Message;
import io.nm4j.flow.ScannableSource;
import io.nm4j.flow.ScannableSubscription;
import io.nm4j.flow.Signals;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * The frames that a connection receives, for one subscriber, signalled by the engine. Each wraps
 * its message's own array, so a handler may retain it without holding any pooled memory.
 */
final class InboundFrames extends Flux<ByteBuf> implements ScannableSource {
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

  @Override
  @SuppressWarnings("rawtypes") // As Scannable declares it.
  public @Nullable Object scanUnsafe(Attr key) {
    return key == Attr.PARENT ? messages : ScannableSource.super.scanUnsafe(key);
  }

  boolean hasSubscriber() {
    return subscribed.get();
  }

  /**
   * Delivers a REQUEST_N that the pacer made, which it does only when the demand is unbounded. It
   * may be on any thread: RSocket passes such a frame straight to a subscription, which allows
   * that.
   */
  void inject(byte[] frame) {
    FrameSubscriber target = active;
    if (target != null && !target.ended) {
      try {
        target.deliver(frame);
      } catch (Throwable thrown) {
        target.upstream.cancel();
        target.onError(Signals.caught(target, thrown));
      }
    }
  }

  private final class FrameSubscriber extends ScannableSubscription<ByteBuf>
      implements CoreSubscriber<Message> {
    private Subscription upstream = Operators.emptySubscription();
    private volatile boolean unbounded;
    private volatile boolean ended;

    FrameSubscriber(CoreSubscriber<? super ByteBuf> subscriber) {
      super(subscriber);
    }

    @Override
    public Context currentContext() {
      return subscriber.currentContext();
    }

    @Override
    @SuppressWarnings("rawtypes") // As Scannable declares it.
    public @Nullable Object scanUnsafe(Attr key) {
      return key == Attr.PARENT ? upstream : super.scanUnsafe(key);
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      upstream = subscription;
      active = this;
      subscriber.onSubscribe(this);
    }

    @Override
    public void onNext(Message message) {
      byte[] frame = message.bytes();
      int type = FrameHeader.type(frame);
      if (type == FrameHeader.PAYLOAD || type == 0) {
        deliver(frame);
      } else if (pacer.received(frame, unbounded)) {
        pacer.passOn(FrameHeader.stream(frame), () -> deliver(frame));
      }
    }

    @Override
    public void onError(Throwable error) {
      ended = true;
      onEnd.run();
      terminate(error);
    }

    @Override
    public void onComplete() {
      // DuplexConnection.receive() never completes.
      onError(new ClosedChannelException());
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
      ended = true;
      markCancelled();
      upstream.cancel();
      onCancel.run();
    }

    void deliver(byte[] frame) {
      // The garbage collector frees it, so there is no reference count to release.
      subscriber.onNext(Unpooled.wrappedBuffer(frame));
    }
  }
}
