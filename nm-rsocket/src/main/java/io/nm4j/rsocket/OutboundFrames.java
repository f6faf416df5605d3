package io.nm4j.rsocket;

import io.nm4j.sibling.EngineThread;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/**
 * The frames that a connection sends, as the source of one publisher send, so that those of one
 * cycle share a packet. A frame from a callback goes straight into that packet; others wait here.
 * {@link #offer} is for any thread, and the rest belongs to the engine.
 */
final class OutboundFrames extends Flux<byte[]> implements Subscription {
  /** The heap that a waiting frame takes beyond its bytes. */
  static final int OVERHEAD = 48;

  private final EngineThread thread;
  private final Pacer pacer;
  private final long limit;

  /** Stream 0 goes first, so that a keep-alive never waits behind data. */
  private final Queue<byte[]> urgent = new ConcurrentLinkedQueue<>();

  private final Queue<byte[]> ordinary = new ConcurrentLinkedQueue<>();
  private final AtomicLong queuedBytes = new AtomicLong();
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final Runnable scheduledDrain = this::scheduledDrain;
  private volatile @Nullable CoreSubscriber<? super byte[]> subscriber;
  private volatile boolean cancelled;
  private byte @Nullable [] last;
  private boolean completing;
  private long demand;

  OutboundFrames(EngineThread thread, Pacer pacer, long limit) {
    this.thread = thread;
    this.pacer = pacer;
    this.limit = limit;
  }

  @Override
  public void subscribe(CoreSubscriber<? super byte[]> subscriber) {
    this.subscriber = subscriber;
    subscriber.onSubscribe(this);
  }

  /** Takes a frame, unless that would exceed the limit. A lone frame always fits. */
  boolean offer(boolean streamZero, byte[] frame) {
    boolean inEngine = thread.isCurrent();
    if (inEngine && demand > 0 && queuedBytes.get() == 0) {
      emit(frame);
      return true;
    }
    long cost = cost(frame);
    long before = queuedBytes.getAndAdd(cost);
    if (before > 0 && before + cost > limit) {
      queuedBytes.addAndGet(-cost);
      return false;
    }
    (streamZero ? urgent : ordinary).add(frame);
    // Without demand there is nothing to wake: the next request drains.
    if ((!inEngine || demand > 0) && !scheduled.get() && !scheduled.getAndSet(true)) {
      thread.execute(scheduledDrain);
    }
    return true;
  }

  /** Ends after the frames that wait, and then one more if it is given. */
  void complete(byte @Nullable [] lastFrame) {
    last = lastFrame;
    completing = true;
    drain();
  }

  /** Drops the frames that wait. */
  void discard() {
    boolean more = true;
    while (more) {
      more = poll() != null;
    }
  }

  /** The engine asks only from its own thread. */
  @Override
  public void request(long count) {
    demand += count;
    drain();
  }

  @Override
  public void cancel() {
    cancelled = true;
    discard();
  }

  private void scheduledDrain() {
    scheduled.set(false);
    drain();
  }

  private void drain() {
    byte[] frame;
    while (demand > 0 && (frame = poll()) != null) {
      emit(frame);
    }
    if (completing && urgent.isEmpty() && ordinary.isEmpty()) {
      finish();
    }
  }

  private void finish() {
    byte[] frame = last;
    if (frame != null && demand > 0) {
      last = null;
      emit(frame);
    }
    CoreSubscriber<? super byte[]> to = subscriber;
    if (last == null && to != null && !cancelled) {
      cancelled = true;
      to.onComplete();
    }
  }

  private byte @Nullable [] poll() {
    byte[] frame = urgent.poll();
    frame = frame != null ? frame : ordinary.poll();
    if (frame != null) {
      queuedBytes.addAndGet(-cost(frame));
    }
    return frame;
  }

  private void emit(byte[] frame) {
    CoreSubscriber<? super byte[]> to = subscriber;
    if (to != null && !cancelled) {
      demand--;
      pacer.sent(frame);
      to.onNext(frame);
    }
  }

  private static long cost(byte[] frame) {
    return (long) frame.length + OVERHEAD;
  }
}
