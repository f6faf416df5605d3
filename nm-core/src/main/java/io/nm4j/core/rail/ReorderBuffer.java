package io.nm4j.core.rail;

import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.budget.NodeBudget;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The packets that have overtaken an earlier one on another rail. Owned by the engine. */
final class ReorderBuffer extends HeapAccount {
  /** A correct peer stripes one window, and resends one log. */
  private static final long MAX_BYTES = 2L * (RailHeader.STRIPE_WINDOW + ResendLog.MAX_BYTES);

  private static final int PACKET_OVERHEAD = 96;

  /** One packet without its header, at the start of {@code memory}. */
  record Packet(int kind, MemorySegment memory, int length) {}

  private final Int2ObjectHashMap<Packet> bySequence = new Int2ObjectHashMap<>();

  /** The memory of large packets that were delivered, since a stream needs one after another. */
  private final ArrayDeque<MemorySegment> spare = new ArrayDeque<>();

  private long heldBytes;
  private long heapBytes;

  ReorderBuffer(NodeBudget budget) {
    super(budget);
  }

  boolean isEmpty() {
    return bySequence.isEmpty();
  }

  /** Whether the node has too little heap for the peer to go on striping. */
  boolean isShortOfHeap() {
    return spare.isEmpty() && !canSpare(Math.max(heldBytes, RailScheduler.BULK_PACKET));
  }

  /** Keeps a copy of a packet, unless it has one. May throw {@link OutOfMemoryError}. */
  void add(int sequence, int kind, MemorySegment memory, long offset, int length) {
    if (bySequence.containsKey(sequence)) {
      return;
    }
    if (heldBytes + length > MAX_BYTES) {
      throw new MalformedException("more packets out of order than the window allows");
    }
    MemorySegment copy = allocate(length);
    MemorySegment.copy(memory, WORD, offset, copy, WORD, 0, length / Long.BYTES);
    bySequence.put(sequence, new Packet(kind, copy, length));
    heldBytes += length;
  }

  /** Removes a packet, which the caller then gives to {@link #recycle}. */
  @Nullable Packet take(int sequence) {
    return bySequence.remove(sequence);
  }

  void recycle(Packet packet) {
    heldBytes -= packet.length;
    if (packet.length > RailScheduler.BULK_PACKET) {
      spare.push(packet.memory);
    } else {
      account(-packet.memory.byteSize() - PACKET_OVERHEAD);
    }
  }

  private MemorySegment allocate(int length) {
    MemorySegment reused = length > RailScheduler.BULK_PACKET ? spare.poll() : null;
    if (reused != null && reused.byteSize() >= length) {
      return reused;
    }
    MemorySegment fresh = MemorySegment.ofArray(new byte[length]);
    account(length - (reused == null ? -PACKET_OVERHEAD : reused.byteSize()));
    return fresh;
  }

  private void account(long bytes) {
    heapBytes += bytes;
    charge(heapBytes);
  }
}
