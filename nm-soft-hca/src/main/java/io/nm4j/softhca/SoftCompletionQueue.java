package io.nm4j.softhca;

import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A completion queue that holds exactly what was asked for. */
final class SoftCompletionQueue extends SoftResource implements CompletionQueue {
  private enum Arming {
    NONE,
    SOLICITED,
    ALL
  }

  private final @Nullable SoftChannel channel;
  private final ArrayDeque<Completion> entries = new ArrayDeque<>();
  private int capacity;
  private Arming arming = Arming.NONE;
  private boolean overrun;

  /** Lets a poll of an empty queue skip the monitor, which the fabric's thread needs. */
  private volatile boolean idle = true;

  SoftCompletionQueue(SoftDevice device, int capacity, @Nullable SoftChannel channel) {
    super(device, "a completion queue");
    checkSize("create a completion queue", capacity, 1);
    lockQueue(Costs.queueBytes(capacity + 1, adapter.profile.costs().completionEntryBytes()));
    this.capacity = capacity;
    this.channel = channel;
    if (channel != null) {
      dependOn(channel);
    }
  }

  @Override
  public int capacity() {
    return capacity;
  }

  @Override
  public void resize(int size) {
    synchronized (adapter) {
      checkOpen();
      checkSize("resize a completion queue", size, Math.max(1, entries.size()));
      capacity = size;
    }
  }

  @Override
  public void arm(boolean solicitedOnly) {
    synchronized (adapter) {
      checkOpen();
      if (channel == null) {
        throw adapter.error(VerbsException.EINVAL, "arm a completion queue", "it has no channel");
      }
      arming = solicitedOnly && arming != Arming.ALL ? Arming.SOLICITED : Arming.ALL;
    }
  }

  @Override
  public int poll(Completions batch) {
    var polled = ((SoftCompletions) batch).entries;
    polled.clear();
    if (idle) {
      return 0;
    }
    synchronized (adapter) {
      checkOpen();
      if (overrun) {
        throw adapter.error(
            VerbsException.EIO, "poll a completion queue", "it overran its size of " + capacity);
      }
      while (polled.size() < batch.capacity() && !entries.isEmpty()) {
        Completion entry = entries.remove();
        entry.slots.free(entry.slotCount);
        polled.add(entry);
      }
      idle = entries.isEmpty();
      return polled.size();
    }
  }

  void add(Completion entry) {
    if (overrun) {
      return;
    }
    idle = false;
    if (entries.size() == capacity) {
      failOnOverrun();
      return;
    }
    entries.add(entry);
    boolean solicitedOrError = entry.solicited || entry.status != Status.SUCCESS;
    if (channel != null
        && (arming == Arming.ALL || (arming == Arming.SOLICITED && solicitedOrError))) {
      arming = Arming.NONE;
      channel.events.add(this);
    }
  }

  /** Erases the entries of a queue pair that is reset or closed, as mlx5 does. */
  void purge(SoftQueuePair queuePair) {
    for (int left = entries.size(); left > 0; left--) {
      Completion entry = entries.remove();
      if (entry.queuePair.equals(queuePair)) {
        entry.slots.free(entry.slotCount);
      } else {
        entries.add(entry);
      }
    }
  }

  @Override
  void release() {
    idle = false;
    if (channel != null) {
      channel.events.removeIf(this::equals);
    }
  }

  private void checkSize(String what, int size, int min) {
    adapter.require(what, "its size", size, min, adapter.limits.completionQueueEntries());
  }

  private void failOnOverrun() {
    overrun = true;
    adapter.port.count(PortCounter.CQ_OVERRUNS);
    device.raise(AsyncEvent.Type.CQ_ERROR, this);
    for (SoftResource resource : device.resources) {
      if (resource instanceof SoftQueuePair queuePair && queuePair.reportsTo(this)) {
        device.raise(AsyncEvent.Type.QP_FATAL, queuePair);
        queuePair.enterError();
      }
    }
  }
}
