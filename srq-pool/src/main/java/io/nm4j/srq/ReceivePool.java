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
import org.jspecify.annotations.Nullable;

/**
 * The registered buffers that all of a context's connections receive into, one packet each. Their
 * number is fixed, however many peers there are. A receive request's id is the index of its buffer.
 * Owned by the engine.
 */
public abstract sealed class ReceivePool implements AutoCloseable
    permits SharedReceives, PrivateReceives {
  private static final int LIST = 32;

  final int buffers;
  final ReceiveList list;
  private final MemorySegment memory;
  private final long start;
  private final int localKey;

  ReceivePool(Device device, MemoryRegion region) {
    memory = region.memory();
    start = memory.address();
    localKey = region.localKey();
    buffers = (int) (memory.byteSize() / Link.PACKET_BYTES);
    list = device.newReceiveList(LIST, 1);
  }

  /** Cuts a region, which outlives the pool, into buffers. Uses an SRQ if the device has them. */
  public static ReceivePool open(
      Counters counters, Device device, ProtectionDomain domain, MemoryRegion region) {
    return device.limits().sharedReceiveQueues() > 0
        ? new SharedReceives(counters, device, domain, region)
        : new PrivateReceives(device, region);
  }

  public final MemorySegment memory() {
    return memory;
  }

  /** Where a buffer starts in {@link #memory}. */
  public static long offset(int buffer) {
    return (long) buffer * Link.PACKET_BYTES;
  }

  /** The queue to create queue pairs on, or null if each has its own. */
  public abstract @Nullable SharedReceiveQueue sharedQueue();

  /** The depth of the next queue pair's own receive queue. 0 if it needs none or none is left. */
  public abstract int nextDepth();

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

  final void addToList(int buffer) {
    list.add(buffer).buffer(start + offset(buffer), Link.PACKET_BYTES, localKey);
  }
}
