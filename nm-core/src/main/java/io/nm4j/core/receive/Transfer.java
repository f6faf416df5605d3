package io.nm4j.core.receive;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.table.Chain;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end of a rendezvous. Its bytes go straight into one receive's target, or into an
 * array that belongs to no receive until it is whole. The sender keeps the message until it hears
 * that it was taken, so either can be thrown away and started again. Owned by the engine.
 */
final class Transfer {
  final InStream stream;
  final int id;
  final long length;
  final boolean spare;
  final Chain.Place<Transfer> inReplies = new Chain.Place<>(this);
  final Chain.Place<Transfer> inAssembly = new Chain.Place<>(this);

  /** The frame type that the sender is due. A later reply replaces an unsent one. */
  int reply;

  /** How many bytes, from the start, have arrived. */
  long position;

  /** {@link #position} when the assembly last looked for transfers that had stalled. */
  long positionSeen;

  /** Whether its length counts against the reserve of the assembly. */
  boolean admitted;

  /** Where it can be fetched without the sender's help, if anywhere. */
  Fetch.@Nullable Source source;

  /** Counts fetches, so that the confirmation of one is not taken for that of the next. */
  int attempt;

  private final Matcher matcher;
  private final Transfers transfers;
  private @Nullable Fetch fetch;
  private @Nullable Receive into;
  private byte @Nullable [] array;
  private boolean scratch;

  Transfer(Matcher matcher, InStream stream, int id, long length, boolean spare) {
    this.matcher = matcher;
    this.transfers = stream.inbox.transfers();
    this.stream = stream;
    this.id = id;
    this.length = length;
    this.spare = spare;
  }

  boolean isWanted() {
    return into != null || matcher.wanting(stream) != null;
  }

  /** Moves on for the oldest receive with demand. False if both now have to wait. */
  boolean offerTo(Receive receive) {
    if (receive.isProbe()) {
      receive.emit(matcher.arrival.lent(stream, MemorySegment.NULL, 0, length));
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
      matcher.assembly.leave(this);
      into = receive;
      receive.filling = this;
    } else if (length > matcher.assembly.messageLimit) {
      transfers.resolve(this, Frame.REJECT);
      return true;
    } else if (!matcher.assembly.admit(this)) {
      return false;
    } else if (!allocate(receive)) {
      transfers.resolve(this, Frame.REJECT);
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
    Receive receive = into;
    if (array != null) {
      MemorySegment.copy(memory, JAVA_BYTE, offset, array, (int) position, bytes);
    } else if (receive == null) {
      return false;
    } else if (!receive.fill(memory, offset, position, bytes)) {
      release(receive);
      matcher.drain(stream);
      return false;
    }
    position += bytes;
    stream.inbox.copied.add(bytes);
    return true;
  }

  void fetched() {
    position = length;
    transfers.reply(this, Frame.FETCHED);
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

  /** Starts over if that receive was being filled. */
  boolean release(Receive receive) {
    if (into != receive) {
      return false;
    }
    restart();
    return true;
  }

  /** Throws away what has arrived, and asks the sender to wait. */
  void restart() {
    discard();
    transfers.reply(this, Frame.HOLD);
  }

  /** Frees the array, or the receive, which then looks for another message. */
  void discard() {
    if (array != null && scratch) {
      matcher.assembly.recycle(array);
    }
    matcher.assembly.leave(this);
    Receive receive = into;
    Fetch running = fetch;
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

  private void free(@Nullable Receive receive) {
    if (receive != null) {
      receive.filling = null;
      if (receive.isOpen()) {
        matcher.loop.defer(receive);
      }
    }
  }

  /** Sets the bytes moving, with as few copies as the two ends' memory allows. */
  private void begin() {
    Fetch.Source from = source;
    MemorySegment target = into != null && into.region != null ? into.target : null;
    attempt++;
    if (from != null && from.lease().mapping() != null) {
      fetch = new Fetch.Copy(matcher.loop, this, from);
    } else if (from != null && from.lease().isReadByRdma() && target != null) {
      Fetch.Read read =
          new Fetch.Read(stream.inbox.memory.accesses(), this, from, target.asSlice(0, length));
      fetch = read;
      read.start();
    } else {
      transfers.reply(this, Frame.PULL);
    }
  }

  private void complete() {
    finish();
    matcher.drain(stream);
  }

  /** Emits a message that went into a target. One on the heap waits for its turn. */
  private void finish() {
    Receive receive = into;
    if (receive != null) {
      if (receive.emit(matcher.arrival.lent(stream, MemorySegment.NULL, 0, length))) {
        transfers.resolve(this, Frame.TAKEN);
      } else {
        restart();
      }
    }
  }

  private boolean deliver(Receive receive, byte[] bytes) {
    Arrival arrival = matcher.arrival;
    if (receive.keepsBytes() && bytes.length == length) {
      // A second copy might not fit the heap.
      scratch = false;
    }
    boolean consumed =
        receive.offer(
            scratch
                ? arrival.lent(stream, MemorySegment.ofArray(bytes), 0, length)
                : arrival.given(stream, bytes));
    arrival.clear();
    if (consumed) {
      transfers.resolve(this, Frame.TAKEN);
    }
    return true;
  }

  private boolean allocate(Receive receive) {
    scratch = !receive.keepsBytes();
    try {
      array = scratch ? matcher.assembly.scratch((int) length) : new byte[(int) length];
      return true;
    } catch (OutOfMemoryError tooLargeForThisHeap) {
      return false;
    }
  }
}
