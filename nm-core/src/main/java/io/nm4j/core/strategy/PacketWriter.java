package io.nm4j.core.strategy;

import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkCapabilities;
import io.nm4j.core.rail.RailSender;
import io.nm4j.core.wire.Frame;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Packs frames into memory claimed from a link: small messages by way of the {@link StagingBuffer},
 * and the rest directly. Frames share a packet until it is full or flushed. Owned by the engine.
 */
public final class PacketWriter {
  private static final int NO_RUN = -1;
  private static final long NOT_AHEAD = -1;
  private static final int CHUNK_HEAD = 24;
  private static final int SMALL_PACKET = 56;
  private static final int SMALLEST_CHUNK = 4096;

  private final BufferClaim claim = new BufferClaim();
  private final StagingBuffer buffer;
  private final byte[] staging;
  private final Counter packets;
  private final Counter busy;
  private @Nullable Link link;
  private boolean blocked;
  private boolean cheap;
  private boolean receiving;

  /** Whether the next message leaves as soon as it ends. */
  private boolean replyExpected;

  /** Where a packet that was opened ahead of need begins, until the link is next called. */
  private long openedAhead = NOT_AHEAD;

  private long position;
  private long limit;
  private long payload;
  private int runSpace = NO_RUN;
  private long runTag;

  /** The bytes in the staging buffer, which belong at {@link #position}. */
  private int staged;

  /** How far they may grow; 0 unless this writer has both the staging buffer and a packet. */
  private int stagingLimit;

  public PacketWriter(StagingBuffer buffer, Counters counters) {
    this.buffer = buffer;
    staging = buffer.bytes;
    packets = counters.counter("packets.sent");
    busy = counters.counter("link.full");
  }

  public void attach(Link link) {
    this.link = link;
    cheap = link.capabilities().cheapPackets();
  }

  /** Forgets the link and any unsent frames. */
  public void detach() {
    link = null;
    position = limit = staged = stagingLimit = 0;
    if (buffer.user == this) {
      buffer.user = null;
    }
  }

  /** The link has room again. */
  public void unblock() {
    blocked = false;
  }

  public MemorySegment memory() {
    return claim.memory();
  }

  /** Writes a frame with no payload, leaving out the words that its type lacks. */
  public boolean control(int type, int space, int number, long second, long third) {
    return control(type, space, number, second, third, 0);
  }

  public boolean control(int type, int space, int number, long second, long third, long fourth) {
    long next = begin(type, space, number, second, third, 0);
    if (next < 0) {
      return false;
    }
    if (next - position > 24) {
      claim.memory().set(WORD, position + 24, fourth);
    }
    end(0);
    return true;
  }

  /**
   * Starts a frame other than a message, which counts only once {@link #end} is called.
   *
   * @return where its payload goes in {@link #memory}, or -1 if the link is busy
   */
  public long begin(int type, int space, int number, long second, long third, int length) {
    int head = Frame.headBytes(type);
    if (!ensure(head + Frame.padded(length))) {
      return -1;
    }
    MemorySegment memory = claim.memory();
    memory.set(WORD, position, Frame.header(type, space, number));
    if (head > 8) {
      memory.set(WORD, position + 8, second);
    }
    if (head > 16) {
      memory.set(WORD, position + 16, third);
    }
    payload = position + head;
    if ((length & 7) != 0) {
      // The padding must not show what the buffer last carried, perhaps to another peer.
      memory.set(WORD, payload + (length & -8), 0L);
    }
    return payload;
  }

  public void end(int length) {
    position = payload + Frame.padded(length);
    runSpace = NO_RUN;
  }

  /** As {@link #end}, for a CHUNK. */
  public void endChunk(int length) {
    long start = position;
    end(length);
    if (link instanceof RailSender rails) {
      rails.chunkWritten((int) (start - claim.offset()), (int) (position - claim.offset()));
    }
  }

  /**
   * Starts a message, which counts only once {@link #endMessage} is called. No writer of this node
   * may start a frame in between.
   *
   * @return where its payload goes in {@link #staging}, or -1 if the link is busy
   */
  public int beginMessage(int space, long tag, int length) {
    int most = 16 + Frame.padded(length);
    if (staged + most > stagingLimit && !acquireStaging(most)) {
      return -1;
    }
    int offset = staged + (space == runSpace && tag == runTag ? 8 : 16);
    StagingBuffer.clearPadding(staging, offset, length);
    return offset;
  }

  public void endMessage(int space, long tag, int offset, int length) {
    if (offset - staged == 8) {
      StagingBuffer.putWord(staging, staged, Frame.header(Frame.NEXT, 0, length));
    } else {
      StagingBuffer.putWord(staging, staged, Frame.header(Frame.MESSAGE, space, length));
      StagingBuffer.putWord(staging, staged + 8, tag);
      runSpace = space;
      runTag = tag;
    }
    staged = offset + Frame.padded(length);
    if (replyExpected) {
      replyExpected = false;
      flush();
    }
  }

  /** Where the next frame goes in {@link #staging}. */
  public int staged() {
    return staged;
  }

  /** The bytes of NEXT frames that the caller may put behind the message that it has just ended. */
  public int stagingRoom() {
    return runSpace == NO_RUN ? 0 : stagingLimit - staged;
  }

  /** Takes such frames. */
  public void stagedUpTo(int end) {
    staged = end;
  }

  /** Makes room for a chunk, and returns how many of {@code wanted} bytes fit: 0 if none. */
  public int reserveChunk(long wanted) {
    if (!ensure(CHUNK_HEAD + Frame.padded((int) Math.min(wanted, SMALLEST_CHUNK)))) {
      return 0;
    }
    return (int) Math.min(wanted, limit - position - CHUNK_HEAD);
  }

  /** See {@link Link#hasBacklog}. */
  public boolean linkHasBacklog() {
    return link != null && link.hasBacklog();
  }

  /** A packet from this peer is being read. What callbacks write is flushed at its end. */
  public void beginReceive() {
    receiving = true;
  }

  /** The peer probably waits for a reply, so a cheap link sends the next message at once. */
  public void expectReply() {
    replyExpected = cheap;
  }

  public boolean isReceiving() {
    return receiving;
  }

  public void endReceive() {
    receiving = replyExpected = false;
    flush();
  }

  /** The bytes that a stream may write before the next has its turn. */
  public int turnBytes() {
    return link == null ? LinkCapabilities.TURN_BYTES : link.capabilities().turnBytes();
  }

  /**
   * A large message is complete. The next starts a new packet, so that the receiver can pause
   * between the two until it has a receive for it.
   */
  public void endOfMessage() {
    if (cheap) {
      flush();
    } else {
      nextPacket(SMALL_PACKET);
    }
  }

  /** Hands the open packet, if there is one, to the link. */
  public void flush() {
    Link to = link;
    if (limit != 0 && to != null && position + staged != openedAhead) {
      if (position == openedAhead) {
        int length = staged;
        staged = stagingLimit = 0;
        to.sendFrom(staging, length);
        sent(length);
      } else {
        drainStaging();
        send(to, false);
      }
      if (cheap && acquireStaging(SMALL_PACKET)) {
        openedAhead = position;
      }
    }
  }

  private boolean acquireStaging(int bytes) {
    if (!ensure(bytes)) {
      return false;
    }
    PacketWriter user = buffer.user;
    if (user != this) {
      if (user != null) {
        user.drainStaging();
      }
      buffer.user = this;
    }
    stagingLimit = (int) Math.min(StagingBuffer.CAPACITY, limit - position);
    return true;
  }

  private void drainStaging() {
    if (staged != 0) {
      StagingBuffer.copy(staging, staged, claim.memory(), position);
      position += staged;
    }
    staged = stagingLimit = 0;
  }

  private boolean ensure(int bytes) {
    drainStaging();
    return limit - position >= bytes || nextPacket(bytes);
  }

  private boolean nextPacket(int bytes) {
    Link to = link;
    if (to == null || blocked) {
      return false;
    }
    if (limit != 0) {
      send(to, true);
    }
    if (!to.claim(bytes, claim)) {
      blocked = true;
      busy.increment();
      return false;
    }
    position = claim.offset();
    limit = position + claim.capacity();
    return true;
  }

  private void send(Link to, boolean more) {
    int length = (int) (position - claim.offset());
    to.send(length, more);
    sent(length);
  }

  private void sent(int length) {
    if (length != 0) {
      packets.increment();
    }
    position = limit = 0;
    runSpace = NO_RUN;
    openedAhead = NOT_AHEAD;
  }
}
