package io.nm4j.srq;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Link;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SharedReceiveQueue;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The registered buffers that all of a context's connections receive into, one packet each. It
 * grows by whole regions when they run short. A receive request's id names a region and a buffer in
 * it. Owned by the engine.
 */
public abstract sealed class ReceivePool implements AutoCloseable
    permits SharedReceives, PrivateReceives {
  /** Registers further memory, which outlives the pool. */
  public interface Growth {
    /** Returns null if there is none to be had. */
    @Nullable MemoryRegion register(long bytes);
  }

  private static final int LIST = 32;
  private static final int INDEX_BITS = 16;

  /** 4 MiB, which a device registers in about a millisecond. */
  private static final int BUFFERS_PER_GROWTH = 256;

  final ReceiveList list;
  int buffers;
  private final Growth growth;
  private int maxBuffers;
  private Region[] regions = {};

  private record Region(MemorySegment memory, long start, int localKey) {}

  ReceivePool(Device device, int maxBuffers, Growth growth) {
    this.maxBuffers = maxBuffers;
    this.growth = growth;
    list = device.newReceiveList(LIST, 1);
  }

  /** Cuts a region, which outlives the pool, into buffers. Uses an SRQ if the device has them. */
  public static ReceivePool open(
      Counters counters,
      Device device,
      ProtectionDomain domain,
      MemoryRegion region,
      int maxBuffers,
      Growth growth) {
    ReceivePool pool =
        device.limits().sharedReceiveQueues() > 0
            ? new SharedReceives(counters, device, domain, maxBuffers, growth)
            : new PrivateReceives(device, maxBuffers, growth);
    try {
      pool.add(region);
      return pool;
    } catch (RuntimeException e) {
      pool.close();
      throw e;
    }
  }

  /** The region that holds a buffer. */
  public final MemorySegment memory(int buffer) {
    return regions[buffer >>> INDEX_BITS].memory;
  }

  /** Where a buffer starts in its {@link #memory}. */
  public static long offset(int buffer) {
    return (long) (buffer & (1 << INDEX_BITS) - 1) * Link.PACKET_BYTES;
  }

  /** The queue to create queue pairs on, or null if each has its own. */
  public abstract @Nullable SharedReceiveQueue sharedQueue();

  /** The depth of the next queue pair's own receive queue. 0 if it needs none or none is left. */
  public abstract int nextDepth();

  /** How many buffers a queue pair can count on, while so many peers are sending. */
  public abstract int share(QueuePair queuePair, int senders);

  /** Posts the receives of a queue pair in the state INIT, made with {@link #nextDepth}. */
  public void attach(QueuePair queuePair) {}

  /** Frees the buffers of a queue pair that has been closed. */
  public void detach(QueuePair queuePair) {}

  /** Returns a buffer whose completion has been handled. */
  public abstract void recycle(int buffer, boolean succeeded);

  /** Gives the device the buffers that were recycled. Call it after each batch of completions. */
  public void repost() {}

  /** Handles the device's SRQ_LIMIT_REACHED event. */
  public void limitReached() {}

  @Override
  public void close() {}

  /** Takes the new buffers whose ids run from {@code first} up to {@code end}. */
  abstract void added(int first, int end);

  /** Adds buffers, unless it has all that it may or memory was refused before. */
  final void grow() {
    int more = Math.min(BUFFERS_PER_GROWTH, maxBuffers - buffers);
    MemoryRegion region = more > 0 ? growth.register((long) more * Link.PACKET_BYTES) : null;
    if (region == null) {
      maxBuffers = buffers;
    } else {
      add(region);
    }
  }

  final void addToList(int buffer) {
    Region region = regions[buffer >>> INDEX_BITS];
    list.add(buffer).buffer(region.start + offset(buffer), Link.PACKET_BYTES, region.localKey);
  }

  private void add(MemoryRegion region) {
    int first = regions.length << INDEX_BITS;
    int count = (int) (region.memory().byteSize() / Link.PACKET_BYTES);
    Region added = new Region(region.memory(), region.memory().address(), region.localKey());
    regions = Arrays.copyOf(regions, regions.length + 1);
    regions[regions.length - 1] = added;
    buffers += count;
    added(first, first + count);
  }
}
