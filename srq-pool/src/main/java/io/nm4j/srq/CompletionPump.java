package io.nm4j.srq;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.verbs.CompletionChannel;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.VerbsException;
import org.jspecify.annotations.Nullable;

/**
 * A context's one completion queue, with its channel and waiting flag. Owned by the engine.
 *
 * <p>It never blocks. The engine sleeps on the channel's descriptor together with its cancel pipe,
 * which all contexts of the node share; a write to that pipe is what cancels the wait.
 */
public final class CompletionPump implements AutoCloseable {
  /** Handles one completion. It must not poll. */
  public interface Handler {
    void completed(Completions batch, int index);
  }

  private static final int BATCH = 16;

  private final Descriptors descriptors;
  private final CompletionChannel channel;
  private final CompletionQueue queue;
  private final Completions batch;
  private final int fetchesPerCapacity;
  private final Counter wakeUps;

  /** Whether the queue is armed, or its notification is still in the channel. */
  private boolean waiting;

  /** Thrown from the next poll, where the owner is ready for it. */
  private @Nullable VerbsException channelFailure;

  private int undelivered;
  private long fetches;

  /** Every entry that was in the queue when this fetch began has been delivered. */
  private long deliveredThrough;

  public CompletionPump(Descriptors descriptors, Counters counters, Device device, int entries) {
    this.descriptors = descriptors;
    wakeUps = counters.counter("ibverbs.wakeups");
    batch = device.newCompletions(BATCH);
    channel = device.createCompletionChannel();
    try {
      queue = device.createCompletionQueue(entries, channel);
    } catch (RuntimeException e) {
      channel.close();
      throw e;
    }
    fetchesPerCapacity = Math.ceilDiv(queue.capacity(), BATCH);
    descriptors.watch(channel.descriptor(), this::notified);
  }

  public CompletionQueue queue() {
    return queue;
  }

  /** Delivers one batch, and returns its size. */
  public int poll(Handler handler) {
    int count = undelivered > 0 ? undelivered : fetch();
    undelivered = 0;
    for (int i = 0; i < count; i++) {
      handler.completed(batch, i);
    }
    // Under load the queue is never seen empty, but this many full batches replace all its entries.
    deliveredThrough =
        count < BATCH ? fetches : Math.max(deliveredThrough, fetches - fetchesPerCapacity);
    return count;
  }

  /**
   * Asks for a notification. That covers only later entries, so it then polls once more and keeps
   * what it finds for {@link #poll}.
   *
   * @return whether it is safe to sleep
   */
  public boolean arm() {
    if (undelivered == 0) {
      if (!waiting) {
        // Not "solicited only": on some devices a failed send would then wake nobody.
        queue.arm(false);
        waiting = true;
      }
      undelivered = fetch();
    }
    return undelivered == 0;
  }

  /** The current position in the completion stream, for {@link #hasDelivered}. */
  public long mark() {
    return fetches;
  }

  /** Whether every completion that existed at a {@link #mark} has been delivered. */
  public boolean hasDelivered(long mark) {
    return deliveredThrough > mark;
  }

  /** Keeps the channel from waking the engine again. */
  public void unwatchChannel() {
    descriptors.unwatch(channel.descriptor());
  }

  /** Closes the queue and the channel. No queue pair may be using them. */
  @Override
  public void close() {
    unwatchChannel();
    try (channel) {
      queue.close();
    }
  }

  private int fetch() {
    if (channelFailure != null) {
      throw channelFailure;
    }
    fetches++;
    return queue.poll(batch);
  }

  private void notified() {
    try {
      while (channel.nextEvent() != null) {
        waiting = false;
        wakeUps.increment();
      }
    } catch (VerbsException e) {
      channelFailure = e;
    }
  }
}
