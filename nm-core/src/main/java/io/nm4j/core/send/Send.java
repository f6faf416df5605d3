package io.nm4j.core.send;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.memory.Region;
import io.nm4j.core.table.Chain;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One subscription's messages to one tag. Its public methods are for any thread; the engine calls
 * the protected ones.
 *
 * <p>Cancelling takes no lock. The engine copies first and looks at the flag afterwards, and throws
 * the copy away if it is set, so bytes that the caller writes after a cancel never leave.
 */
public abstract sealed class Send implements Runnable permits SingleSend, StreamSend {
  /** From {@link #next}: no message is ready, and the send will say when one is. */
  static final long NOT_YET = -1;

  /** From {@link #next}: every message has gone. */
  static final long DONE = -2;

  final Outbox outbox;
  final int space;
  final long tag;
  final boolean urgent;
  private volatile boolean cancelled;
  private volatile boolean started;

  // The rest belongs to the engine.
  Chain.@Nullable Place<Send> place;
  @Nullable OutStream stream;
  @Nullable Failure failure;
  @Nullable Region region;
  boolean over;

  Send(Outbox outbox, int space, long tag, boolean urgent) {
    this.outbox = outbox;
    this.space = space;
    this.tag = tag;
    this.urgent = urgent;
  }

  /** The send is over; null means that it succeeded. Called once at most, and must not throw. */
  protected abstract void finished(@Nullable Failure failure);

  /** Takes its place behind the sends started before it. */
  public final void start() {
    if (!cancelled && !outbox.trySendNow(this)) {
      startBehindReplies();
    }
  }

  /** Like {@link #start}, but it also leaves after every reply that the gate owes its peer. */
  public final void startBehindReplies() {
    Failure refusal = outbox.admit();
    if (refusal != null) {
      abort();
      finished(refusal);
      return;
    }
    started = true;
    if (outbox.loop.isNext()) {
      run();
    } else {
      outbox.loop.submit(this);
    }
  }

  /** Withdraws the send. A message that has begun to move arrives whole or not at all. */
  public final void withdraw() {
    if (!cancelled) {
      cancelled = true;
      // Orders the flag before whatever the caller now writes to its memory.
      VarHandle.fullFence();
      abort();
      if (started) {
        outbox.loop.execute(this);
      }
    }
  }

  /** Brings the engine up to date with this send. Only the loop calls it. */
  @Override
  public final void run() {
    if (!over) {
      refresh();
      outbox.update(this);
    }
  }

  /** Whether it has left its queue, though {@link #finished} may be yet to come. In the loop. */
  protected final boolean isOver() {
    return over;
  }

  final boolean isStarted() {
    return started;
  }

  final boolean isCancelled() {
    VarHandle.acquireFence();
    return cancelled;
  }

  /** The length of the next message, {@link #NOT_YET} or {@link #DONE}. May run user code. */
  abstract long next();

  /** Copies the small message that {@link #next} announced. May run user code, and throw. */
  abstract void copyWhole(byte[] target, int offset, int length);

  /** Likewise for part of a message that goes by rendezvous. */
  abstract void copy(long from, MemorySegment memory, long offset, int length);

  /** That message has gone. Returns whether it was the last. */
  abstract boolean advance();

  /** The one message of this send, if it is a segment. */
  MemorySegment segment() {
    return MemorySegment.NULL;
  }

  /** Whether every message has gone, though {@link #next} has not said so yet. */
  boolean isExhausted() {
    return false;
  }

  /** Runs in the loop before the outbox looks at this send again. */
  void refresh() {}

  /** The send will take no more messages from its source. Any thread. */
  void abort() {}
}
