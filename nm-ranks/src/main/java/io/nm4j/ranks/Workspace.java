package io.nm4j.ranks;

import io.nm4j.Node;
import io.nm4j.RegisteredBuffer;
import io.nm4j.ranks.reduce.Tiles;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The memory that a rank's collectives reuse, so that a call makes no garbage of its size. Owned by
 * the engine.
 */
final class Workspace {
  private static final long MIN_BYTES = 64 << 10;

  /** More calls than this are seldom in flight at once, and then each gets new memory. */
  private static final int MAX_IDLE = 4;

  /** Memory on the heap, or an allocated buffer. */
  record Scratch(MemorySegment segment, @Nullable RegisteredBuffer buffer) {
    void free() {
      if (buffer != null) {
        buffer.close();
      }
    }
  }

  final Tiles tiles = new Tiles();
  final byte[] envelope = new byte[Envelope.HEADER_BYTES + Envelope.MAX_INLINE_BYTES];
  private final MemorySegment envelopeView = MemorySegment.ofArray(envelope);
  private final ArrayDeque<Scratch> idleOnHeap = new ArrayDeque<>();
  private final ArrayDeque<Scratch> idleAllocated = new ArrayDeque<>();
  private final Node node;
  private MemorySegment lastEnvelope = envelopeView;
  private boolean closed;

  Workspace(Node node) {
    this.node = node;
  }

  /** The first bytes of {@link #envelope}. */
  MemorySegment envelope(int length) {
    if (lastEnvelope.byteSize() != length) {
      lastEnvelope = envelopeView.asSlice(0, length);
    }
    return lastEnvelope;
  }

  Scratch acquire(long bytes, boolean allocated) {
    Scratch idle = (allocated ? idleAllocated : idleOnHeap).poll();
    if (idle != null && idle.segment.byteSize() >= bytes) {
      return idle;
    }
    if (idle != null) {
      idle.free();
    }
    long size = Math.max(MIN_BYTES, bytes);
    if (!allocated) {
      return new Scratch(
          MemorySegment.ofArray(new long[Math.toIntExact(Math.ceilDiv(size, Long.BYTES))]), null);
    }
    RegisteredBuffer buffer = node.allocate(size);
    return new Scratch(buffer.segment(), buffer);
  }

  /** Only for memory that no transfer may still be using. */
  void release(Scratch scratch) {
    ArrayDeque<Scratch> idle = scratch.buffer == null ? idleOnHeap : idleAllocated;
    if (closed || idle.size() == MAX_IDLE) {
      scratch.free();
    } else {
      idle.push(scratch);
    }
  }

  void close() {
    closed = true;
    idleAllocated.forEach(Scratch::free);
    idleAllocated.clear();
    idleOnHeap.clear();
  }
}
