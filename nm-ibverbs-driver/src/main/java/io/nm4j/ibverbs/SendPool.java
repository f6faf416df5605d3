package io.nm4j.ibverbs;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.SendList;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * What a context's send queues share: registered buffers of one packet each, spare completion queue
 * entries, a request list and counters. Owned by the engine.
 */
final class SendPool {
  /** The most requests in one post. More would keep the wire idle while the engine copies. */
  static final int BATCH = 8;

  final SendList list;
  final Counter sends;
  final Counter inlineSends;
  final Counter posts;
  final Counter completions;
  final Counter keepalives;
  final Counter grants;
  final Counter noCredit;
  final Counter queueFull;
  final Counter poolEmpty;

  /** Completion queue entries that no send queue has reserved or taken. */
  int spareCqEntries;

  /** A stack, so that inline sends reuse one buffer that stays in the cache. */
  private int[] free;

  private final MemorySegment memory;
  private final int localKey;

  /** Buffers with this number or a higher one are in {@link #overflow}. */
  private final int pooled;

  private final OverflowBuffers overflow;
  private final long start;
  private final Counter inUse;
  private int reserve;
  private final int buffersPerSignal;
  private int freeCount;

  SendPool(
      Counters counters,
      Device device,
      MemoryRegion region,
      PoolSizes sizes,
      OverflowBuffers overflow) {
    this.overflow = overflow;
    pooled = sizes.sends();
    memory = region.memory();
    start = memory.address();
    localKey = region.localKey();
    list = device.newSendList(BATCH, 1);
    free = new int[sizes.sends()];
    Arrays.setAll(free, buffer -> buffer);
    freeCount = free.length;
    buffersPerSignal = Math.clamp(free.length / 12, 1, BATCH);
    inUse = counters.counter("ibverbs.sends.buffers");
    reserve = free.length / 4;
    spareCqEntries = sizes.spareCompletions();
    sends = counters.counter("ibverbs.sends");
    inlineSends = counters.counter("ibverbs.sends.inline");
    posts = counters.counter("ibverbs.sends.posts");
    completions = counters.counter("ibverbs.sends.completions");
    keepalives = counters.counter("ibverbs.probes");
    grants = counters.counter("ibverbs.credits.sent");
    noCredit = counters.counter("ibverbs.sends.no.credit");
    queueFull = counters.counter("ibverbs.sends.queue.full");
    poolEmpty = counters.counter("ibverbs.sends.pool.empty");
  }

  /** Points a claim at a buffer. */
  void describe(int buffer, BufferClaim claim) {
    if (buffer < pooled) {
      claim.set(memory, offset(buffer), Link.PACKET_BYTES);
    } else {
      int extra = buffer - pooled;
      claim.set(overflow.region(extra).memory(), OverflowBuffers.offset(extra), Link.PACKET_BYTES);
    }
  }

  long address(int buffer) {
    int extra = buffer - pooled;
    return extra < 0
        ? start + offset(buffer)
        : overflow.region(extra).memory().address() + OverflowBuffers.offset(extra);
  }

  int localKey(int buffer) {
    return buffer < pooled ? localKey : overflow.region(buffer - pooled).localKey();
  }

  /** Registers more buffers, up to about one for each connection, and says whether it could. */
  boolean grow(int connections) {
    int first = pooled + overflow.size();
    if (overflow.size() >= connections) {
      return false;
    }
    int[] larger = Arrays.copyOf(free, first + OverflowBuffers.PER_REGION);
    if (!overflow.grow()) {
      return false;
    }
    free = larger;
    // They are for queues that hold none.
    reserve += OverflowBuffers.PER_REGION;
    for (int buffer = first; buffer < free.length; buffer++) {
      free[freeCount++] = buffer;
    }
    return true;
  }

  /** Gives back what {@link #grow} registered, if no buffer is in use. */
  void shrinkIfIdle() {
    if (overflow.size() > 0 && freeCount == free.length) {
      free = IntStream.range(0, pooled).toArray();
      freeCount = pooled;
      reserve -= overflow.size();
      overflow.deregister();
    }
  }

  /**
   * Whether a queue that holds this many buffers may have another. A stalled peer keeps its
   * buffers, so each queue's share shrinks with the pool, and the last quarter is only for queues
   * that hold none.
   */
  boolean mayAcquire(int held) {
    return held == 0 ? freeCount > 0 : 2 * held < freeCount - reserve;
  }

  /**
   * Whether a queue must ask for a completion now, to return this many buffers. Idle queues may
   * hold a few each, but together no more than half of the pool.
   */
  boolean needsCompletion(int buffers) {
    return buffers >= buffersPerSignal || (buffers > 0 && 2 * freeCount < free.length);
  }

  int acquire() {
    inUse.increment();
    return free[--freeCount];
  }

  void release(int buffer) {
    inUse.add(-1);
    free[freeCount++] = buffer;
  }

  int freeBuffers() {
    return freeCount;
  }

  private static long offset(int buffer) {
    return (long) buffer * Link.PACKET_BYTES;
  }
}
