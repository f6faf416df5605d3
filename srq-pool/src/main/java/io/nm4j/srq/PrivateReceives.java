package io.nm4j.srq;

import io.nm4j.verbs.Device;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.SharedReceiveQueue;
import org.jspecify.annotations.Nullable;

/**
 * For a device with no SRQ: each queue pair holds a few buffers until it closes. The shares shrink
 * as the pool empties, down to one. Owned by the engine.
 */
final class PrivateReceives extends ReceivePool {
  private static final int MAX_SHARE = 8;
  private static final int SHARE_DIVISOR = 24;

  private final @Nullable QueuePair[] owners;
  private final int maxDepth;
  private int free;

  PrivateReceives(Device device, MemoryRegion region) {
    super(device, region);
    owners = new QueuePair[buffers];
    maxDepth = Math.min(MAX_SHARE, device.limits().queueDepth());
    free = buffers;
  }

  @Override
  public @Nullable SharedReceiveQueue sharedQueue() {
    return null;
  }

  @Override
  public int nextDepth() {
    return free == 0 ? 0 : Math.clamp(free / SHARE_DIVISOR, 1, maxDepth);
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
}
