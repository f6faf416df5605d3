package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.protocol.rma.BufferRegion;
import io.nm4j.core.spi.Completion;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.Request;
import io.nm4j.core.spi.SendRequest;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One subscription's messages to one tag. The methods of {@link Request} are for any thread; the
 * rest belongs to the engine.
 *
 * <p>Cancelling takes no lock. The engine copies first and reads the flag afterwards, and discards
 * the copy if it is set. So bytes that the caller writes after a cancel are never sent.
 */
public abstract sealed class PostedSend implements SendRequest, Runnable
    permits SingleSend, PublisherSend, SendFence {
  /** From {@link #nextLength}: no message is ready, and the send wakes its stream when one is. */
  static final long NOT_YET = -1;

  /** From {@link #nextLength}: every message has gone. */
  static final long DONE = -2;

  final GateProtocols gate;
  final int space;
  final long tag;
  final boolean urgent;
  final Completion completion;

  @Nullable SendStream stream;
  @Nullable Failure failure;
  int openOffers;
  boolean over;

  private IntrusiveList.@Nullable Entry<PostedSend> entry;

  private volatile boolean cancelled;
  private volatile boolean started;

  PostedSend(GateProtocols gate, int space, long tag, boolean urgent, Completion completion) {
    this.gate = gate;
    this.space = space;
    this.tag = tag;
    this.urgent = urgent;
    this.completion = completion;
  }

  @Override
  public final void start() {
    if (cancelled || (this instanceof SingleSend single && gate.eagerSender.trySendNow(single))) {
      return;
    }
    Failure refusal = gate.sends.admit();
    if (refusal != null) {
      cancelSource();
      completion.finished(refusal);
      return;
    }
    started = true;
    if (gate.node.loop().isNext()) {
      run();
    } else {
      gate.node.loop().submit(this);
    }
  }

  @Override
  public final boolean withdraw() {
    if (!cancelled) {
      cancelled = true;
      // Orders the flag before whatever the caller now writes to its memory.
      VarHandle.fullFence();
      cancelSource();
      if (started) {
        gate.node.loop().execute(this);
      }
    }
    return true;
  }

  /** Brings the send table up to date with this send. */
  @Override
  public void run() {
    if (!over) {
      gate.sends.update(this);
    }
  }

  @Override
  public final boolean isOver() {
    return over;
  }

  /** Ends each send of a list without changing the list. */
  static void failAll(IntrusiveList<PostedSend> sends, Failure why) {
    for (var entry = sends.first(); entry != null; entry = entry.next()) {
      PostedSend send = entry.member();
      send.failure = why;
      send.finish();
      send.cancelled = true;
    }
  }

  /** Signals the outcome of a send that has left its stream. */
  void finish() {
    if (failure != null) {
      cancelSource();
    }
    if (!isCancelled()) {
      completion.finished(failure);
    }
  }

  /** Its entry in the lists of its stream. A send that leaves at once needs none. */
  final IntrusiveList.Entry<PostedSend> entry() {
    if (entry == null) {
      entry = new IntrusiveList.Entry<>(this);
    }
    return entry;
  }

  final boolean isStarted() {
    return started;
  }

  final boolean isCancelled() {
    VarHandle.acquireFence();
    return cancelled;
  }

  /** The length of the next message, {@link #NOT_YET} or {@link #DONE}. May run user code. */
  abstract long nextLength();

  /** Copies that message whole, for an eager frame. May run user code, and throw. */
  abstract void copyWhole(byte[] target, int offset, int length);

  /** That message, for a rendezvous. May run user code, and throw. */
  abstract Payload payload();

  /** That message has gone, or an offer now holds it. Returns whether it was the last. */
  boolean advance() {
    return true;
  }

  /** The offer that held a message is settled. */
  void release(Payload payload, boolean taken) {}

  /** The allocated buffer that the start of the message lies in. */
  @Nullable BufferRegion region() {
    return null;
  }

  /** Whether later sends on its tag wait while it has no message. */
  boolean holdsTag() {
    return true;
  }

  void enqueued() {}

  void retired() {}

  /** Whether every message has gone, though {@link #nextLength} has not said so yet. */
  boolean isExhausted() {
    return false;
  }

  /** The send will take no more messages from its source. Any thread. */
  void cancelSource() {}
}
