package io.nm4j.srq;

import io.nm4j.verbs.Device;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.SharedReceiveQueue;
import org.jspecify.annotations.Nullable;

/**
 * For a device with no SRQ: each queue pair borrows a few buffers for life. The shares shrink as
 * the pool empties, down to one. Owned by the engine.
 */
final class PrivateReceives extends ReceivePool {
  private static final int LARGEST_SHARE = 8;
  private static final int SHARES_LEFT = 24;

  private final @Nullable QueuePair[] owners;
  private final int deepest;
  private int free;

  PrivateReceives(Device device, MemoryRegion region) {
    super(device, region);
    owners = new QueuePair[buffers];
    deepest = Math.min(LARGEST_SHARE, device.limits().queueDepth());
    free = buffers;
  }

  @Override
  public @Nullable SharedReceiveQueue sharedQueue() {
    return null;
  }

  @Override
  public int nextDepth() {
    return free == 0 ? 0 : Math.clamp(free / SHARES_LEFT, 1, deepest);
  }

  @Override
  public void attach(QueuePair queuePair) {
    int share = nextDepth();
    for (int buffer = 0; list.size() < share; buffer++) {
      if (owners[buffer] == null) {
        owners[buffer] = queuePair;
        addToList(buffer);
      }
    }
    free -= share;
    queuePair.post(list);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Numbers are reused; the objects are not.
  public void detach(QueuePair queuePair) {
    for (int buffer = 0; buffer < buffers; buffer++) {
      if (owners[buffer] == queuePair) {
        owners[buffer] = null;
        free++;
      }
    }
  }

  @Override
  public void recycle(int buffer, boolean succeeded) {
    QueuePair owner = owners[buffer];
    // After a failure the queue pair would flush the buffer again, for ever.
    if (succeeded && owner != null) {
      addToList(buffer);
      owner.post(list);
    }
  }

  @Override
  public void repost() {}

  @Override
  public void ranLow() {}

  @Override
  public void close() {}
}
