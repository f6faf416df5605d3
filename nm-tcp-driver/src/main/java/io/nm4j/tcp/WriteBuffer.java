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
  private final ByteBuffer buffer;
  private final MemorySegment memory;
  private int end;

  WriteBuffer(ByteBuffer buffer) {
    this.buffer = buffer;
    memory = MemorySegment.ofBuffer(buffer);
  }

  /** The whole buffer, for a {@link ReadBuffer} that keeps part of a packet in it. */
  ByteBuffer bytes() {
    return buffer;
  }

  /** Claims space for a packet of any size. The buffer must not be {@linkplain #isFull full}. */
  void claim(BufferClaim claim) {
    claim.set(memory, (long) end + HEADER, Framing.MAX_PACKET);
  }

  void append(int length) {
    memory.set(Framing.LENGTH, end, length);
    end += HEADER + length;
  }

  boolean isFull() {
    return buffer.capacity() - end < MAX_RECORD;
  }

  boolean isEmpty() {
    return end == 0;
  }

  boolean isFlushed() {
    return buffer.position() == end;
  }

  /** Writes once, and returns the count of bytes that the kernel took. */
  int flush(WritableByteChannel channel) throws IOException {
    return end == 0 ? 0 : channel.write(buffer.limit(end));
  }

  void clear() {
    buffer.clear();
    end = 0;
  }
}
