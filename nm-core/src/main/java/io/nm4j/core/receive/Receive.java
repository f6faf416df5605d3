package io.nm4j.core.receive;

import io.nm4j.core.counter.Wait;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.memory.Region;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.table.Chain;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One subscriber's claim on messages. Its public methods are for any thread; the engine calls the
 * protected ones, which must not throw.
 */
public abstract class Receive implements Runnable {
  private static final int OPEN = 0;
  private static final int CANCELLED = 1;
  private static final int SETTLED = 2;
  private static final VarHandle STATE;
  private static final VarHandle REQUESTED;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(Receive.class, "state", int.class);
      REQUESTED = MethodHandles.lookup().findVarHandle(Receive.class, "requested", long.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  final Selector selector;
  final @Nullable MemorySegment target;
  private final Loop loop;
  private volatile int state;

  /** Demand from other threads that the engine has not collected. */
  private volatile long requested;

  private volatile boolean started;
  private volatile @Nullable Failure refusal;

  // The rest belongs to the engine.
  Chain.@Nullable Place<Receive> place;
  long age;
  @Nullable Region region;
  @Nullable Transfer filling;
  private long demand;
  private boolean scheduled;

  /**
   * Makes a receive with no demand.
   *
   * @param target where the engine copies the message before {@link #take}, or null
   */
  protected Receive(Selector selector, @Nullable MemorySegment target) {
    this.selector = selector;
    this.target = target;
    this.loop = selector.matcher().loop;
  }

  /**
   * Offers a message, for one unit of demand.
   *
   * @return whether it was consumed; if not, it stays queued, and this receive must be cancelled or
   *     {@linkplain #settle settled}
   */
  protected abstract boolean take(Arrival message);

  /** No message will come. Called once at most, and never after a cancel or a settle. */
  protected abstract void end(Failure why);

  /** Runs in the engine when the receive takes its place. */
  protected void registered() {}

  /** Runs in the engine when the receive has left, for whatever reason. */
  protected void unregistered() {}

  /** Whether no subscriber waits for it, so that the engine may be lent while it is open. */
  protected boolean isStanding() {
    return false;
  }

  /** Whether {@link #take} reads only the tag, source and length, and never consumes. */
  protected boolean isProbe() {
    return false;
  }

  /** Whether {@link #take} keeps {@link Arrival#bytes}, as opposed to reading in place. */
  protected boolean keepsBytes() {
    return true;
  }

  /** Takes its place behind the receives started before it. Nothing is signalled before this. */
  public final void start() {
    started = true;
    loop.execute(this);
  }

  /** Adds a positive amount of demand. */
  public final void addDemand(long count) {
    if (loop.inLoop()) {
      boolean starved = demand == 0;
      demand = saturatedSum(demand, count);
      if (starved && place != null && !scheduled) {
        scheduled = true;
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

  /**
   * Withdraws the receive. Once this returns its target is not written again.
   *
   * @return false if it had settled, so that its last signal is given or on its way
   */
  public final boolean withdraw() {
    if (!STATE.compareAndSet(this, OPEN, CANCELLED)) {
      return state == CANCELLED;
    }
    if (target != null) {
      synchronized (this) {
        // Waits out a copy that began before the state changed.
        VarHandle.fullFence();
      }
    }
    loop.execute(this);
    return true;
  }

  /** Wins the race against {@link #withdraw} for the right to give the last signal. In the loop. */
  protected final boolean settle() {
    boolean won = STATE.compareAndSet(this, OPEN, SETTLED);
    // Before that signal, so that a thread which it wakes finds the engine vacant.
    selector.matcher().remove(this);
    return won;
  }

  /** Ends the receive with a failure, in turn with its other signals. Any thread. */
  protected final void refuse(Failure why) {
    refusal = why;
    if (started) {
      loop.execute(this);
    }
  }

  protected final boolean isOpen() {
    return state == OPEN;
  }

  /** Brings the engine up to date with this receive. Only the loop calls it. */
  @Override
  public final void run() {
    scheduled = false;
    if (requested != 0) {
      demand = saturatedSum(demand, (long) REQUESTED.getAndSet(this, 0L));
    }
    if (!started) {
      return;
    }
    Failure why = refusal;
    boolean refused = why != null && settle();
    selector.matcher().update(this);
    if (refused && why != null) {
      end(why);
    }
  }

  final boolean wants() {
    return demand > 0 && state == OPEN && filling == null;
  }

  final Wait waiting() {
    Wait.Kind kind = demand > 0 ? Wait.Kind.MESSAGE : Wait.Kind.DEMAND;
    return new Wait(kind, selector.space(), selector.value(), selector.mask(), 1, 0);
  }

  /** Hands over a whole message, and returns whether it was consumed. */
  final boolean offer(Arrival message) {
    if (target != null
        && !(fits(message.length())
            && fill(message.memory(), message.offset(), 0, message.length()))) {
      return false;
    }
    return emit(message);
  }

  final boolean emit(Arrival message) {
    if (demand != Long.MAX_VALUE) {
      demand--;
    }
    boolean consumed = take(message);
    if (state != OPEN) {
      selector.matcher().remove(this);
    }
    return consumed;
  }

  /** Whether the target holds that much. If not, the receive has failed. */
  final boolean fits(long length) {
    if (target != null && length > target.byteSize()) {
      fail(Failure.tooSmall(target.byteSize(), length));
      return false;
    }
    return true;
  }

  /** Copies into the target. If that cannot be done, the receive is over. */
  final boolean fill(MemorySegment from, long offset, long position, long length) {
    try {
      synchronized (this) {
        if (state != OPEN || target == null) {
          return false;
        }
        MemorySegment.copy(from, offset, target, position, length);
        return true;
      }
    } catch (IllegalStateException closedArena) {
      fail(Failure.caller(closedArena));
      return false;
    }
  }

  final void fail(Failure why) {
    if (settle()) {
      end(why);
    }
  }

  private static long saturatedSum(long a, long b) {
    long sum = a + b;
    return sum < 0 ? Long.MAX_VALUE : sum;
  }
}
