package io.nm4j.tcp;

import static io.nm4j.tcp.Framing.HEADER;
import static io.nm4j.tcp.Framing.MAX_RECORD;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * The one buffer that all of a driver's links read through, so that an idle link has none. Part of
 * a packet stays in it until another link needs it, and then moves to a pooled buffer. Owned by the
 * engine.
 */
final class ReadBuffer {
  private static final int CAPACITY = 8 * MAX_RECORD;

  private final BufferPool pool;
  private final ByteBuffer buffer;
  private final MemorySegment memory;
  private Reader current = new Reader();

  /** The first byte not yet delivered. The buffer's position is the end of those read. */
  private int start;

  /** One link's partial packet, while another link uses the buffer. */
  static final class Reader {
    private @Nullable WriteBuffer partialPacket;
  }

  ReadBuffer(BufferPool pool) {
    this.pool = pool;
    buffer = pool.allocate(CAPACITY);
    memory = MemorySegment.ofBuffer(buffer);
  }

  /** Reads once, and returns the count of bytes, or -1 at the end of the stream. */
  int fill(Reader reader, ReadableByteChannel channel) throws IOException {
    if (reader != current) {
      switchTo(reader);
    }
    if (start == buffer.position()) {
      discard();
    } else if (start > CAPACITY - 2 * MAX_RECORD) {
      buffer.flip().position(start).compact();
      start = 0;
    }
    return channel.read(buffer);
  }

  /** The length of the next packet, or 0 if it is not whole yet. */
  int next() throws ProtocolException {
    int available = buffer.position() - start;
    if (available < HEADER) {
      return 0;
    }
    long length = memory.get(Framing.LENGTH, start);
    if (length <= 0 || length > Framing.MAX_PACKET || length % Long.BYTES != 0) {
      throw new ProtocolException("the peer sent a malformed packet length of " + length);
    }
    return available - HEADER < length ? 0 : (int) length;
  }

  /** Whether {@link #next} would find a packet of this link, or a length to refuse. */
  boolean holdsPacketOf(Reader reader) {
    int available = buffer.position() - start - HEADER;
    return reader == current && available >= 0 && memory.get(Framing.LENGTH, start) <= available;
  }

  MemorySegment memory() {
    return memory;
  }

  /** Moves past the packet that {@link #next} found, and returns its offset in the memory. */
  int take(int length) {
    int packet = start + HEADER;
    start = packet + length;
    return packet;
  }

  /** Discards the unread bytes of the current link. */
  void discard() {
    start = 0;
    buffer.clear();
  }

  /** Frees what a link that has ended left unread. */
  void forget(Reader reader) {
    if (reader == current) {
      discard();
    } else if (reader.partialPacket != null) {
      pool.release(reader.partialPacket);
      reader.partialPacket = null;
    }
  }

  private void switchTo(Reader reader) {
    if (start < buffer.position()) {
      WriteBuffer partial = pool.acquireSingle();
      partial.bytes().put(buffer.flip().position(start)).flip();
      current.partialPacket = partial;
    }
    discard();
    if (reader.partialPacket != null) {
      buffer.put(reader.partialPacket.bytes());
      forget(reader);
    }
    current = reader;
  }
}
