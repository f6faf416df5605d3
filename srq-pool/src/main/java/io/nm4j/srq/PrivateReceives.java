package io.nm4j.srq;

import io.nm4j.verbs.Device;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.SharedReceiveQueue;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * For a device with no SRQ: each queue pair holds a few buffers until it closes. Once the pool can
 * grow no more, the shares shrink as it empties, down to one. Owned by the engine.
 */
final class PrivateReceives extends ReceivePool {
  private static final int MAX_SHARE = 8;
  private static final int SHARE_DIVISOR = 24;

  private final Int2ObjectHashMap<QueuePair> owners = new Int2ObjectHashMap<>();
  private final IntArrayList free = new IntArrayList();
  private final int maxDepth;

  PrivateReceives(Device device, int maxBuffers, Growth growth) {
    super(device, maxBuffers, growth);
    maxDepth = Math.min(MAX_SHARE, device.limits().queueDepth());
  }

  @Override
  public @Nullable SharedReceiveQueue sharedQueue() {
    return null;
  }

  @Override
  public int nextDepth() {
    if (free.size() / SHARE_DIVISOR < maxDepth) {
      grow();
    }
    return free.isEmpty() ? 0 : Math.clamp(free.size() / SHARE_DIVISOR, 1, maxDepth);
  }

  @Override
  public int share(QueuePair queuePair, int senders) {
    return Math.min(maxDepth, queuePair.capacities().receiveDepth());
  }

  @Override
  public void attach(QueuePair queuePair) {
    for (int left = Math.min(free.size(), share(queuePair, 1)); left > 0; left--) {
      int buffer = free.popInt();
      owners.put(buffer, queuePair);
      addToList(buffer);
    }
    queuePair.post(list);
  }

  @Override
  public void detach(QueuePair queuePair) {
    for (int buffer : List.copyOf(owners.keySet())) {
      // Numbers are reused; the objects are not.
      if (owners.get(buffer) == queuePair) {
        owners.remove(buffer);
        free.pushInt(buffer);
      }
    }
  }

  @Override
  public void recycle(int buffer, boolean succeeded) {
    QueuePair owner = owners.get(buffer);
    // After a failure the queue pair would flush the buffer again, for ever.
    if (succeeded && owner != null) {
      addToList(buffer);
      owner.post(list);
    }
  }

  @Override
  void added(int first, int end) {
    for (int buffer = first; buffer < end; buffer++) {
      free.pushInt(buffer);
    }
  }
}
