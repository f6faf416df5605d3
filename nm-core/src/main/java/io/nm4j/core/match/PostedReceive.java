package io.nm4j.core.match;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.protocol.rma.BufferRegion;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * A receive, its demand and its place in the matcher. The methods of {@link ReceiveRequest} are for
 * any thread; the rest belongs to the engine.
 */
public final class PostedReceive implements ReceiveRequest, Runnable {
  private static final int OPEN = 0;
  private static final int CANCELLED = 1;
  private static final int SETTLED = 2;
  private static final VarHandle STATE;
  private static final VarHandle REQUESTED;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(PostedReceive.class, "state", int.class);
      REQUESTED =
          MethodHandles.lookup().findVarHandle(PostedReceive.class, "requested", long.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  public final ReceiveHandler handler;
  public final @Nullable MemorySegment target;

  /** The allocated buffer that the target is part of. */
  public @Nullable BufferRegion region;

  /** The rendezvous that is writing to the target. */
  public @Nullable PendingOffer filledBy;

  final TagSelector selector;
  IntrusiveList.@Nullable Entry<PostedReceive> entry;

  /** Lower for a receive that was posted earlier. */
  long sequence;

  private final EventLoop loop;
  private boolean runsOnAnyThread;

  /** The caller of {@code block()} that started it, if one did. */
  private @Nullable Thread blockedThread;

  private long demand;
  private boolean scheduled;

  private volatile int state;

  /** Demand from other threads that the engine has not collected. */
  private volatile long requested;

  private volatile boolean started;
  private volatile @Nullable Failure pendingFailure;

  PostedReceive(TagSelector selector, @Nullable MemorySegment target, ReceiveHandler handler) {
    this.selector = selector;
    this.target = target;
    this.handler = handler;
    loop = selector.matcher().loop;
  }

  @Override
  public void start() {
    runsOnAnyThread = handler.runsOnAnyThread();
    blockedThread = runsOnAnyThread && !handler.isInternal() ? Thread.currentThread() : null;
    started = true;
    if (loop.deferIfNext(this)) {
      selector.matcher().deferred(this);
    } else {
      loop.submit(this);
    }
  }

  @Override
  public void addDemand(long count) {
    if (loop.inLoop()) {
      boolean hadNone = demand == 0;
      demand = saturatedSum(demand, count);
      if (hadNone && entry != null && !scheduled) {
        scheduled = true;
        selector.matcher().deferred(this);
        loop.defer(this);
      }
      return;
    }
    long before;
    do {
      before = requested;
    } while (!REQUESTED.compareAndSet(this, before, saturatedSum(before, count)));
    if (before == 0 && started) {
      loop.submit(this);
    }
  }

  @Override
  public boolean withdraw() {
    if (!STATE.compareAndSet(this, OPEN, CANCELLED)) {
      return state == CANCELLED;
    }
    if (target != null) {
      synchronized (this) {
        // Waits for a copy that began before the state changed.
        VarHandle.fullFence();
      }
    }
    loop.execute(this);
    return true;
  }

  @Override
  public boolean settle() {
    assert loop.inLoop();
    boolean won;
    if (blockedThread == Thread.currentThread()) {
      // Only this thread could withdraw it, so there is no race to win.
      won = state == OPEN;
      if (won) {
        STATE.setRelease(this, SETTLED);
      }
    } else {
      won = STATE.compareAndSet(this, OPEN, SETTLED);
    }
    // Before the last signal, so that a thread which it wakes finds no operation open.
    selector.matcher().remove(this);
    return won;
  }

  @Override
  public void fail(Failure why) {
    pendingFailure = why;
    if (started) {
      loop.execute(this);
    }
  }

  @Override
  public boolean isOpen() {
    return state == OPEN;
  }

  /** Brings the matcher up to date with this receive. */
  @Override
  public void run() {
    selector.matcher().running(this);
    scheduled = false;
    if (requested != 0) {
      demand = saturatedSum(demand, (long) REQUESTED.getAndSet(this, 0L));
    }
    if (!started) {
      return;
    }
    Failure why = pendingFailure;
    boolean failed = why != null && settle();
    selector.matcher().update(this);
    if (failed && why != null) {
      signalEnd(why);
    }
  }

  /** Whether the thread in the loop may call its handler. */
  public boolean mayRunHere() {
    return !loop.isBorrowed() || runsOnAnyThread;
  }

  public boolean hasDemand() {
    return demand > 0 && state == OPEN && filledBy == null;
  }

  /** Copies a whole message to the target, if there is one, and then {@link #emit}s it. */
  public boolean offer(IncomingMessage message) {
    if (target != null
        && !(fits(message.length())
            && fill(message.memory(), message.offset(), 0, message.length()))) {
      return false;
    }
    return emit(message);
  }

  /** Calls the handler, and returns whether the message was consumed. */
  public boolean emit(IncomingMessage message) {
    if (demand != Long.MAX_VALUE) {
      demand--;
    }
    boolean consumed = handler.take(message);
    if (state != OPEN) {
      selector.matcher().remove(this);
    }
    return consumed;
  }

  /** Whether the target holds that much. If not, the receive has failed. */
  public boolean fits(long length) {
    if (target != null && length > target.byteSize()) {
      end(Failure.tooSmall(target.byteSize(), length));
      return false;
    }
    return true;
  }

  /** Copies into the target. If that cannot be done, the receive is over. */
  public boolean fill(MemorySegment from, long offset, long position, long length) {
    try {
      synchronized (this) {
        if (state != OPEN || target == null) {
          return false;
        }
        MemorySegment.copy(from, offset, target, position, length);
        return true;
      }
    } catch (IllegalStateException closedArena) {
      end(Failure.caller(closedArena));
      return false;
    }
  }

  void end(Failure why) {
    if (settle()) {
      signalEnd(why);
    }
  }

  /** Ends each receive of a list without changing the list. */
  static void failAll(@Nullable IntrusiveList<PostedReceive> receives, Failure why) {
    for (var entry = receives == null ? null : receives.first();
        entry != null;
        entry = entry.next()) {
      PostedReceive receive = entry.member();
      // nm4j's own handlers need heap, so they end later.
      if (!receive.handler.isInternal() && receive.state == OPEN) {
        receive.state = SETTLED;
        receive.handler.end(why);
      }
    }
  }

  /** Whether a user waits for it in a callback. */
  boolean isSubscriber() {
    return !runsOnAnyThread && !handler.isInternal();
  }

  private void signalEnd(Failure why) {
    if (mayRunHere()) {
      handler.end(why);
    } else {
      loop.submit(() -> handler.end(why));
    }
  }

  PendingWait asWait() {
    PendingWait.Kind kind = demand > 0 ? PendingWait.Kind.MESSAGE : PendingWait.Kind.DEMAND;
    return new PendingWait(kind, selector.space(), selector.value(), selector.mask(), 1, 0);
  }

  private static long saturatedSum(long a, long b) {
    long sum = a + b;
    return sum < 0 ? Long.MAX_VALUE : sum;
  }
}
