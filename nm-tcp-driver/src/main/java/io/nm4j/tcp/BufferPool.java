package io.nm4j.tcp;

import static io.nm4j.tcp.Framing.MAX_RECORD;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.nm4j.core.time.Timers;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The native memory of a driver's links. Owned by the engine.
 *
 * <p>Buffers for a batch of packets are limited for the whole node. When peers that do not read
 * hold them all, other links get buffers of one packet, so none waits for another and each costs at
 * most one packet in each direction.
 */
final class BufferPool {
  /** A write has a fixed cost in the kernel, which is negligible at about 1 MiB. */
  private static final int MOST_PACKETS_PER_BATCH = 33;

  private static final int FEWEST_PACKETS_PER_BATCH = 4;
  private static final long MOST_BYTES = 128 << 20;
  private static final int SPARE = 8;
  private static final int HEAP_SHARE = 16;
  private static final long TRIM_NANOS = SECONDS.toNanos(10);

  /** The size of a buffer for a batch. It is smaller in a small heap, so that there are several. */
  final int batchBytes;

  private final Deque<WriteBuffer> freeBatches = new ArrayDeque<>();
  private final Deque<WriteBuffer> freeSingles = new ArrayDeque<>();
  private final Timers.Timer trim;
  private int batchesLeft;

  /** Serves once the JVM's limit on direct memory has been reached, and is freed on close. */
  private @Nullable Arena overflow;

  /** By default the limit on direct memory equals {@code maxHeap}. */
  BufferPool(Timers timers, long maxHeap) {
    trim = timers.timer(this::trim);
    long share = Math.min(maxHeap / HEAP_SHARE, MOST_BYTES);
    batchBytes =
        MAX_RECORD
            * Math.clamp(
                share / SPARE / MAX_RECORD, FEWEST_PACKETS_PER_BATCH, MOST_PACKETS_PER_BATCH);
    batchesLeft = (int) Math.max(share / batchBytes, SPARE);
  }

  /** An empty buffer, for a batch if one is left. May throw {@link OutOfMemoryError}. */
  WriteBuffer acquire() {
    if (!freeBatches.isEmpty()) {
      return freeBatches.pop();
    }
    if (batchesLeft == 0) {
      return acquireSingle();
    }
    WriteBuffer buffer = new WriteBuffer(allocate(batchBytes));
    batchesLeft--;
    return buffer;
  }

  /** An empty buffer for one packet. May throw {@link OutOfMemoryError}. */
  WriteBuffer acquireSingle() {
    return freeSingles.isEmpty() ? new WriteBuffer(allocate(MAX_RECORD)) : freeSingles.pop();
  }

  void release(WriteBuffer buffer) {
    buffer.clear();
    Deque<WriteBuffer> free = buffer.bytes().capacity() == batchBytes ? freeBatches : freeSingles;
    free.push(buffer);
    if (free.size() > SPARE && overflow == null && !trim.isSet()) {
      trim.setIn(TRIM_NANOS);
    }
  }

  /** Memory that is valid until {@link #close}. May throw {@link OutOfMemoryError}. */
  @SuppressWarnings("MustBeClosedChecker") // Closed with the pool.
  ByteBuffer allocate(int bytes) {
    if (overflow == null) {
      try {
        return ByteBuffer.allocateDirect(bytes);
      } catch (OutOfMemoryError directMemoryLimit) {
        // Each such failure collects garbage and sleeps, so it is not tried again.
        overflow = Arena.ofShared();
        trim.cancel();
      }
    }
    return overflow.allocate(bytes, Long.BYTES).asByteBuffer();
  }

  void close() {
    trim.cancel();
    if (overflow != null) {
      overflow.close();
      overflow = null;
    }
  }

  /** Leaves what a burst needed to the garbage collector. */
  private void trim() {
    for (; freeBatches.size() > SPARE; batchesLeft++) {
      freeBatches.removeLast();
    }
    while (freeSingles.size() > SPARE) {
      freeSingles.removeLast();
    }
  }
}
