package io.nm4j.tcp;

import static io.nm4j.tcp.Framing.HEADER;
import static io.nm4j.tcp.Framing.MAX_RECORD;

import io.nm4j.core.driver.BufferClaim;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/**
 * A batch of packets on its way to one socket. A link holds one only from a claim until the kernel
 * has taken it all. Owned by the engine.
 */
final class WriteBuffer {
  private static final int CAPACITY = 4 * MAX_RECORD;

  private final ByteBuffer buffer = ByteBuffer.allocateDirect(CAPACITY);
  private final MemorySegment memory = MemorySegment.ofBuffer(buffer);
  private int end;

  /** Claims space for a packet of any size. The buffer must not be {@linkplain #isFull full}. */
  void claim(BufferClaim claim) {
    claim.set(memory, (long) end + HEADER, Framing.MAX_PACKET);
  }

  void append(int length) {
    memory.set(Framing.LENGTH, end, length);
    end += HEADER + length;
  }

  boolean isFull() {
    return CAPACITY - end < MAX_RECORD;
  }

  /** Writes once, and says whether the buffer is now empty. */
  boolean flush(WritableByteChannel channel) throws IOException {
    if (end > 0) {
      channel.write(buffer.limit(end));
    }
    return buffer.position() == end;
  }

  void clear() {
    buffer.clear();
    end = 0;
  }
}
