package io.nm4j.core.protocol;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.protocol.rma.BufferRegion;
import io.nm4j.core.protocol.rma.BufferRegistry;
import io.nm4j.core.spi.Completion;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A send of one message. */
public final class SingleSend extends PostedSend {
  final Object message;

  private final long length;
  private @Nullable Payload payload;
  private boolean synchronous;

  /** The allocated buffers that the message lies in. */
  private List<BufferRegion> regions = List.of();

  /** Takes a {@code byte[]}, a segment that any thread may read, or an array of such segments. */
  public SingleSend(
      GateProtocols gate, int space, long tag, boolean urgent, Object message, Completion done) {
    super(gate, space, tag, urgent, done);
    this.message = message;
    length = lengthOf(message);
  }

  /** Makes it a rendezvous at any length but 0. Only before it starts. */
  public SingleSend synchronous() {
    synchronous = length > 0;
    return this;
  }

  boolean isSynchronous() {
    return synchronous;
  }

  static long lengthOf(Object message) {
    if (message instanceof byte[] array) {
      return array.length;
    }
    return message instanceof MemorySegment one ? one.byteSize() : Payload.of(message).length();
  }

  /** Throws {@link IllegalStateException} if the source's arena is closed. */
  static void copyWhole(Object message, byte[] target, int offset, int length) {
    if (message instanceof byte[] array) {
      System.arraycopy(array, 0, target, offset, length);
    } else if (message instanceof MemorySegment segment) {
      MemorySegment.copy(segment, JAVA_BYTE, 0, target, offset, length);
    } else {
      Payload.of(message).copy(0, MemorySegment.ofArray(target), offset, length);
    }
  }

  @Override
  long nextLength() {
    return length;
  }

  @Override
  void copyWhole(byte[] target, int offset, int length) {
    copyWhole(message, target, offset, length);
  }

  @Override
  Payload payload() {
    if (payload == null) {
      payload = Payload.of(message);
    }
    return payload;
  }

  @Override
  @Nullable BufferRegion region() {
    return regions.isEmpty() ? null : regions.getFirst();
  }

  @Override
  void enqueued() {
    BufferRegistry buffers = gate.node.buffers();
    if (message instanceof MemorySegment segment) {
      BufferRegion region = buffers.retain(segment);
      regions = region == null ? List.of() : List.of(region);
    } else if (message instanceof MemorySegment[] parts) {
      regions = new ArrayList<>();
      for (MemorySegment part : parts) {
        BufferRegion region = buffers.retain(part);
        if (region != null) {
          regions.add(region);
        }
      }
    }
  }

  @Override
  void retired() {
    regions.forEach(BufferRegion::release);
  }
}
