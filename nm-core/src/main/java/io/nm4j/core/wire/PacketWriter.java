package io.nm4j.core.wire;

import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.Room;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Packs frames straight into the memory that a link lends. Frames share a packet until it is full
 * or flushed. Owned by the engine.
 */
public final class PacketWriter {
  private static final int NO_RUN = -1;
  private static final int CHUNK_HEAD = 24;
  private static final int SMALLEST_CHUNK = 4096;

  private final Room room = new Room();
  private final Counter packets;
  private final Counter busy;
  private @Nullable Link link;
  private boolean blocked;
  private boolean flushPromised;
  private long position;
  private long limit;
  private long payload;
  private int runSpace = NO_RUN;
  private long runTag;

  public PacketWriter(Counters counters) {
    packets = counters.counter("packets.sent");
    busy = counters.counter("link.full");
  }

  public void attach(Link link) {
    this.link = link;
  }

  /** Forgets the link and any unsent frames. */
  public void detach() {
    link = null;
    position = limit = 0;
  }

  /** The link has room again. */
  public void unblock() {
    blocked = false;
  }

  public MemorySegment memory() {
    return room.memory();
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
      room.memory().set(WORD, position + 24, fourth);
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
    MemorySegment memory = room.memory();
    memory.set(WORD, position, Frame.header(type, space, number));
    if (head > 8) {
      memory.set(WORD, position + 8, second);
    }
    if (head > 16) {
      memory.set(WORD, position + 16, third);
    }
    return beginPayload(memory, position + head, length);
  }

  public void end(int length) {
    position = payload + Frame.padded(length);
    runSpace = NO_RUN;
  }

  /**
   * Starts a message, which counts only once {@link #endMessage} is called.
   *
   * @return where its payload goes in {@link #memory}, or -1 if the link is busy
   */
  public long beginMessage(int space, long tag, int length) {
    if (!ensure(16 + Frame.padded(length))) {
      return -1;
    }
    MemorySegment memory = room.memory();
    boolean continues = space == runSpace && tag == runTag;
    long start = position + (continues ? 8 : 16);
    if (continues) {
      memory.set(WORD, position, Frame.header(Frame.NEXT, 0, length));
    } else {
      memory.set(WORD, position, Frame.header(Frame.MESSAGE, space, length));
      memory.set(WORD, position + 8, tag);
    }
    return beginPayload(memory, start, length);
  }

  public void endMessage(int space, long tag, int length) {
    position = payload + Frame.padded(length);
    runSpace = space;
    runTag = tag;
  }

  /** Makes room for a chunk, and returns how many of {@code wanted} bytes fit: 0 if none. */
  public int chunkRoom(long wanted) {
    if (!ensure(CHUNK_HEAD + Frame.padded((int) Math.min(wanted, SMALLEST_CHUNK)))) {
      return 0;
    }
    return (int) Math.min(wanted, limit - position - CHUNK_HEAD);
  }

  /** Takes a whole loan from the link, for the caller to end. Null if the link is busy. */
  public @Nullable Room lend() {
    flush();
    if (!nextPacket(Link.PACKET_BYTES)) {
      return null;
    }
    position = limit = 0;
    return room;
  }

  /** Ends such a loan unused. */
  public void giveBack() {
    if (link != null) {
      link.send(0, false);
    }
  }

  /** Says that {@link #keepPromise} follows soon, so that nobody else need arrange a flush. */
  public void promiseFlush() {
    flushPromised = true;
  }

  public boolean isFlushPromised() {
    return flushPromised;
  }

  public void keepPromise() {
    flushPromised = false;
    flush();
  }

  /** Hands the open packet, if there is one, to the link. */
  public void flush() {
    if (limit != 0 && link != null) {
      send(link, false);
    }
  }

  private long beginPayload(MemorySegment memory, long start, int length) {
    if ((length & 7) != 0) {
      // The padding must not show what the buffer last carried, perhaps to another peer.
      memory.set(WORD, start + (length & -8), 0L);
    }
    payload = start;
    return start;
  }

  private boolean ensure(int bytes) {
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
    if (!to.claim(bytes, room)) {
      blocked = true;
      busy.increment();
      return false;
    }
    position = room.offset();
    limit = position + room.capacity();
    return true;
  }

  private void send(Link to, boolean more) {
    int length = (int) (position - room.offset());
    to.send(length, more);
    if (length != 0) {
      packets.increment();
    }
    position = limit = 0;
    runSpace = NO_RUN;
  }
}
