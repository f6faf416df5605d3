package io.nm4j.core.protocol;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.match.Matcher;
import io.nm4j.core.match.PendingOffer;
import io.nm4j.core.match.PostedReceive;
import io.nm4j.core.match.ReceiveStream;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end of a rendezvous. Its bytes go straight into one receive's target, or into an
 * array that belongs to no receive until it is whole. The sender keeps the message until it hears
 * that it was taken, so either can be thrown away and started again. Owned by the engine.
 */
final class RendezvousTransfer implements PendingOffer {
  final ReceiveStream stream;
  final int id;
  final long length;
  final boolean spare;
  final IntrusiveList.Entry<RendezvousTransfer> inReplies = new IntrusiveList.Entry<>(this);
  final IntrusiveList.Entry<RendezvousTransfer> inBudget = new IntrusiveList.Entry<>(this);

  /** The frame type that the sender is due. A later reply replaces an unsent one. */
  int reply;

  /** How many bytes, from the start, have arrived. */
  long position;

  /** {@link #position} when the budget last looked for receiver that had stalled. */
  long positionSeen;

  /** Whether its length counts against the reserve of the budget. */
  boolean admitted;

  /** Where it can be fetched without the sender's help, if anywhere. */
  RendezvousFetch.@Nullable Source source;

  /** Counts fetches, so that the confirmation of one is not taken for that of the next. */
  int attempt;

  private final Matcher matcher;
  private final ReassemblyBudget budget;
  private final RendezvousReceiver receiver;
  private @Nullable RendezvousFetch fetch;
  private @Nullable PostedReceive into;
  private byte @Nullable [] array;
  private boolean scratch;

  RendezvousTransfer(
      RendezvousReceiver receiver, ReceiveStream stream, int id, long length, boolean spare) {
    this.receiver = receiver;
    matcher = receiver.gate.node.matcher();
    budget = receiver.gate.node.reassembly();
    this.stream = stream;
    this.id = id;
    this.length = length;
    this.spare = spare;
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  public boolean isWanted() {
    return into != null || matcher.oldestWithDemand(stream) != null;
  }

  @Override
  public boolean offerTo(PostedReceive receive) {
    if (receive.handler.isProbe()) {
      receive.emit(stream.table.describe(stream, MemorySegment.NULL, 0, length));
      return true;
    }
    if (into != null) {
      return false;
    }
    if (!receive.fits(length)) {
      return true;
    }
    if (array != null) {
      return position == length && fetch == null && deliver(receive, array);
    }
    if (receive.target != null) {
      budget.release(this);
      into = receive;
      receive.filledBy = this;
    } else if (length > budget.messageLimit) {
      receiver.resolve(this, Frame.REJECT);
      return true;
    } else if (!budget.admit(this)) {
      return false;
    } else if (!allocate(receive)) {
      receiver.resolve(this, Frame.REJECT);
      return true;
    }
    begin();
    if (length == 0) {
      finish();
    }
    return length == 0;
  }

  /** Takes a chunk. After a restart, chunks of the earlier attempt may still come: they agree. */
  void chunk(long from, MemorySegment memory, long offset, int bytes) {
    if (from < 0 || from > length - bytes) {
      throw new MalformedException("a chunk outside its message");
    }
    long skip = position - from;
    if (fetch == null
        && skip >= 0
        && skip < bytes
        && store(memory, offset + skip, bytes - (int) skip)
        && position == length) {
      complete();
    }
  }

  /** Copies the next bytes. False if they have nowhere to go. */
  boolean store(MemorySegment memory, long offset, int bytes) {
    PostedReceive receive = into;
    if (array != null) {
      MemorySegment.copy(memory, JAVA_BYTE, offset, array, (int) position, bytes);
    } else if (receive == null) {
      return false;
    } else if (!receive.fill(memory, offset, position, bytes)) {
      targetWithdrawn(receive);
      return false;
    }
    position += bytes;
    receiver.copied.add(bytes);
    return true;
  }

  void fetched() {
    position = length;
    receiver.reply(this, Frame.FETCHED);
  }

  void confirmed(long which) {
    if (fetch != null && position == length && which == attempt) {
      fetch = null;
      complete();
    }
  }

  /** Has the sender copy it after all. */
  void fetchFailed() {
    source = null;
    fetch = null;
    position = 0;
    begin();
  }

  @Override
  public void targetWithdrawn(PostedReceive receive) {
    if (into == receive) {
      restart();
      matcher.drain(stream);
    }
  }

  /** Throws away what has arrived, and asks the sender to wait. */
  void restart() {
    discard();
    receiver.reply(this, Frame.HOLD);
  }

  /** Frees the array, or the receive, which then looks for another message. */
  void discard() {
    if (array != null && scratch) {
      budget.recycle(array);
    }
    budget.release(this);
    PostedReceive receive = into;
    RendezvousFetch running = fetch;
    array = null;
    into = null;
    fetch = null;
    position = 0;
    if (running != null) {
      running.abort(() -> free(receive));
    } else {
      free(receive);
    }
  }

  private void free(@Nullable PostedReceive receive) {
    if (receive != null) {
      receive.filledBy = null;
      if (receive.isOpen()) {
        receiver.gate.node.loop().defer(receive);
      }
    }
  }

  /** Sets the bytes moving, with as few copies as the two ends' memory allows. */
  private void begin() {
    RendezvousFetch.Source from = source;
    MemorySegment target = into != null && into.region != null ? into.target : null;
    attempt++;
    if (from != null && from.lease().mapping() != null) {
      fetch = new RendezvousFetch.Copy(receiver.gate.node.loop(), this, from);
    } else if (from != null && from.lease().isReadByRdma() && target != null) {
      RendezvousFetch.Read read =
          new RendezvousFetch.Read(
              receiver.gate.rma.initiator(), this, from, target.asSlice(0, length));
      fetch = read;
      read.request.start();
    } else {
      receiver.reply(this, Frame.PULL);
    }
  }

  private void complete() {
    finish();
    matcher.drain(stream);
  }

  /** Emits a message that went into a target. One on the heap waits for its turn. */
  private void finish() {
    PostedReceive receive = into;
    if (receive != null) {
      if (receive.emit(stream.table.describe(stream, MemorySegment.NULL, 0, length))) {
        receiver.resolve(this, Frame.TAKEN);
      } else {
        restart();
      }
    }
  }

  private boolean deliver(PostedReceive receive, byte[] bytes) {

    if (receive.handler.keepsBytes() && bytes.length == length) {
      // A second copy might not fit the heap.
      scratch = false;
    }
    boolean consumed =
        receive.offer(
            scratch
                ? stream.table.describe(stream, MemorySegment.ofArray(bytes), 0, length)
                : stream.table.describe(stream, bytes));
    matcher.incoming.clear();
    if (consumed) {
      receiver.resolve(this, Frame.TAKEN);
    }
    return true;
  }

  private boolean allocate(PostedReceive receive) {
    scratch = !receive.handler.keepsBytes();
    try {
      array = scratch ? budget.scratch((int) length) : new byte[(int) length];
      return true;
    } catch (OutOfMemoryError tooLargeForThisHeap) {
      return false;
    }
  }
}
