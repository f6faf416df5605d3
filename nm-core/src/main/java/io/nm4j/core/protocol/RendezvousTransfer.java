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
 * The receiver's state of one rendezvous. Its bytes go straight into one receive's target, or into
 * an array that belongs to no receive until it is whole. The sender keeps the message until it is
 * taken, so either can be discarded and started again. Owned by the engine.
 *
 * <p>Several transfers of a tag may fill targets at once, but they are emitted in order.
 */
final class RendezvousTransfer extends PendingOffer {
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

  /** Where it can be fetched without the sender's help, if anywhere. */
  RendezvousFetch.@Nullable Source source;

  /** Counts starts, so that the confirmation of one fetch is not taken for that of the next. */
  int attempt;

  /** Whether chunks are coming with no PULL. Only while its offer is being read. */
  boolean pushed;

  /** Whether it started as soon as its offer arrived. */
  boolean expected;

  /** Whether it only waits for its sender to withdraw it. */
  boolean rejected;

  private final RendezvousReceiver receiver;
  private @Nullable RendezvousFetch fetch;
  private @Nullable PostedReceive into;
  private byte @Nullable [] array;
  private boolean scratch;

  RendezvousTransfer(
      RendezvousReceiver receiver, ReceiveStream stream, int id, long length, boolean spare) {
    this.receiver = receiver;
    this.stream = stream;
    this.id = id;
    this.length = length;
    this.spare = spare;
  }

  @Override
  protected long length() {
    return length;
  }

  @Override
  protected boolean isWanted() {
    return into != null || matcher().oldestWithDemand(stream) != null;
  }

  @Override
  protected boolean isFillingTarget() {
    return into != null;
  }

  @Override
  protected boolean offerTo(PostedReceive receive) {
    if (rejected) {
      return false;
    }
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
      return isWhole() && deliver(receive, array);
    }
    if (receiver.isSuspended(this)) {
      return false;
    }
    if (receive.target != null) {
      budget().release(this);
      into = receive;
      receive.filledBy = this;
    } else if (length <= budget().messageLimit && !budget().admit(this)) {
      return false;
    } else if (length > budget().messageLimit || !allocate(receive)) {
      receiver.reject(this);
      return true;
    }
    begin();
    emitIfFilled();
    return true;
  }

  @Override
  protected void targetWithdrawn(PostedReceive receive) {
    if (into == receive) {
      restart();
      matcher().drain(stream);
    }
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
      receiver.advance(stream);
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
      receiver.advance(stream);
    }
  }

  /** Has the sender copy it after all. */
  void fetchFailed() {
    source = null;
    fetch = null;
    position = 0;
    begin();
  }

  /** Whether it holds a target or an array, and cannot go on until its sender acts. */
  boolean awaitsSender() {
    return (into != null || array != null) && (fetch == null) != (position == length);
  }

  boolean awaitsChunks() {
    return awaitsSender() && fetch == null;
  }

  /** Whether another peer's message waits for the room or the receive that this holds. */
  boolean blocksOthers() {
    return into != null ? matcher().hasOtherSource(into, stream.table) : budget().isAwaited(this);
  }

  /** Emits a message that is whole in a target. Returns whether it did. */
  boolean emitIfFilled() {
    PostedReceive receive = into;
    if (receive == null || !isWhole()) {
      return false;
    }
    if (!receive.mayRunHere()) {
      receiver.gate.node.loop().submit(() -> receiver.advance(stream));
      return false;
    }
    if (receive.isOpen()
        && receive.emit(stream.table.describe(stream, MemorySegment.NULL, 0, length))) {
      receiver.resolve(this, Frame.TAKEN);
      return true;
    }
    restart();
    return false;
  }

  /** Discards what has arrived, and asks the sender to wait. */
  void restart() {
    restartFollowers();
    discard();
    receiver.reply(this, Frame.HOLD);
  }

  /** This will not be emitted next, so those behind it were given the wrong receives. */
  void restartFollowers() {
    for (PendingOffer behind = next();
        behind instanceof RendezvousTransfer follower && follower.into != null;
        behind = behind.next()) {
      follower.discard();
      receiver.reply(follower, Frame.HOLD);
    }
  }

  /** Frees the array, or the receive, which then looks for another message. */
  void discard() {
    if (array != null && scratch) {
      budget().recycle(array);
    }
    budget().release(this);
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

  private boolean isWhole() {
    return position == length && fetch == null;
  }

  private void free(@Nullable PostedReceive receive) {
    if (receive != null) {
      receive.filledBy = null;
      if (receive.isOpen()) {
        receiver.gate.node.loop().defer(receive);
      }
    }
  }

  /** Starts to move the bytes, with as few copies as the two ends' memory allows. */
  private void begin() {
    RendezvousFetch.Source from = source;
    MemorySegment target = into != null && into.region != null ? into.target : null;
    attempt++;
    receiver.transferStarted();
    if (from != null && from.lease().mapping() != null) {
      fetch = new RendezvousFetch.Copy(receiver.gate.node.loop(), this, from);
    } else if (from != null && from.lease().isReadByRdma() && target != null) {
      var read = new RendezvousFetch.Read(receiver.gate.rma, this, from, target.asSlice(0, length));
      fetch = read;
      read.request.start();
    } else if (!pushed) {
      receiver.reply(this, Frame.PULL);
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
    matcher().incoming.clear();
    if (consumed) {
      receiver.resolve(this, Frame.TAKEN);
    }
    return true;
  }

  private boolean allocate(PostedReceive receive) {
    scratch = !receive.handler.keepsBytes();
    try {
      matcher().beforeAllocation.run();
      array = scratch ? budget().scratch((int) length) : new byte[(int) length];
      return true;
    } catch (OutOfMemoryError tooLargeForThisHeap) {
      return false;
    }
  }

  private Matcher matcher() {
    return receiver.gate.node.matcher();
  }

  private ReassemblyBudget budget() {
    return receiver.gate.node.reassembly();
  }
}
