package io.nm4j.rsocket;

import io.nm4j.core.spi.NodeEngine;
import io.nm4j.flow.ScannableSource;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/**
 * The frames that a connection sends, as the source of one publisher send, so that those of one
 * cycle share a packet. A frame from a callback goes straight into that packet; others wait here.
 * {@link #offer} is for any thread, and the rest belongs to the engine.
 */
final class OutboundFrames extends Flux<byte[]> implements Subscription, ScannableSource {
  /** The heap that a waiting frame takes beyond its bytes. */
  static final int OVERHEAD = 48;

  private static final long ROOM_POLL_NANOS = 1_000_000;

  private final NodeEngine engine;
  private final DemandPacer pacer;
  private final long limit;

  /** Stream 0 goes first, so that a keep-alive never waits behind data. */
  private final Queue<byte[]> streamZeroQueue = new ConcurrentLinkedQueue<>();

  private final Queue<byte[]> dataQueue = new ConcurrentLinkedQueue<>();
  private final AtomicLong queuedBytes = new AtomicLong();
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final Runnable scheduledDrain = this::scheduledDrain;
  private final BooleanSupplier hasRoom = this::awaitRoom;
  private volatile @Nullable CoreSubscriber<? super byte[]> subscriber;
  private volatile boolean cancelled;
  private byte @Nullable [] last;
  private boolean completing;
  private long demand;

  OutboundFrames(NodeEngine engine, DemandPacer pacer, long limit) {
    this.engine = engine;
    this.pacer = pacer;
    this.limit = limit;
  }

  @Override
  public void subscribe(CoreSubscriber<? super byte[]> subscriber) {
    this.subscriber = subscriber;
    subscriber.onSubscribe(this);
  }

  /** Accepts a frame, unless that would exceed the limit. An empty queue accepts any frame. */
  boolean offer(boolean streamZero, byte[] frame) {
    boolean inEngine = engine.executor().inLoop();
    if (inEngine && demand > 0 && queuedBytes.get() == 0) {
      emit(frame);
      pacer.queued(frame, true, hasRoom);
      return true;
    }
    long cost = cost(frame);
    long before = queuedBytes.getAndAdd(cost);
    if (before > 0 && before + cost > limit) {
      queuedBytes.addAndGet(-cost);
      return false;
    }
    (streamZero ? streamZeroQueue : dataQueue).add(frame);
    // Without demand no drain is scheduled, since the next request() drains.
    if ((!inEngine || demand > 0) && !scheduled.get() && !scheduled.getAndSet(true)) {
      engine.executor().execute(scheduledDrain);
    }
    pacer.queued(frame, inEngine, hasRoom);
    return true;
  }

  /** Completes after the queued frames and {@code lastFrame}, if any, are sent. */
  void complete(byte @Nullable [] lastFrame) {
    last = lastFrame;
    completing = true;
    drain();
  }

  /** Drops the queued frames. */
  void discard() {
    while (poll() != null) {}
  }

  /** Called only on the engine's thread. */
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

  /** A thread that may block waits for the queue to be half empty, while that keeps moving. */
  private boolean awaitRoom() {
    boolean mayBlock = !engine.executor().inLoop() && !Schedulers.isInNonBlockingThread();
    long stalledPolls = 0;
    for (long queued; (queued = queuedBytes.get()) > limit / 2; ) {
      if (!mayBlock
          || cancelled
          || stalledPolls * ROOM_POLL_NANOS > engine.peerTimeout().toNanos() / 2
          || Thread.currentThread().isInterrupted()) {
        return false;
      }
      LockSupport.parkNanos(ROOM_POLL_NANOS);
      stalledPolls = queuedBytes.get() == queued ? stalledPolls + 1 : 0;
    }
    return true;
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
    if (completing && streamZeroQueue.isEmpty() && dataQueue.isEmpty()) {
      finish();
    }
  }

  private void finish() {
    byte[] frame = last;
    if (frame != null && demand > 0) {
      last = null;
      emit(frame);
    }
    CoreSubscriber<? super byte[]> target = subscriber;
    if (last == null && target != null && !cancelled) {
      cancelled = true;
      target.onComplete();
    }
  }

  private byte @Nullable [] poll() {
    byte[] frame = streamZeroQueue.poll();
    frame = frame != null ? frame : dataQueue.poll();
    if (frame != null) {
      queuedBytes.addAndGet(-cost(frame));
    }
    return frame;
  }

  private void emit(byte[] frame) {
    CoreSubscriber<? super byte[]> target = subscriber;
    if (target != null && !cancelled) {
      demand--;
      pacer.sent(frame);
      target.onNext(frame);
    }
  }

  private static long cost(byte[] frame) {
    return (long) frame.length + OVERHEAD;
  }
}
