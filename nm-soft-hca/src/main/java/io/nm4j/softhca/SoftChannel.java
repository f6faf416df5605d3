package io.nm4j.softhca;

import io.nm4j.verbs.CompletionChannel;
import io.nm4j.verbs.CompletionQueue;
import org.jspecify.annotations.Nullable;

/** A completion channel. */
final class SoftChannel extends SoftResource implements CompletionChannel {
  final EventQueue<SoftCompletionQueue> events;

  SoftChannel(SoftDevice device) {
    super(device, "a completion channel");
    events = new EventQueue<>(adapter.fabric);
  }

  @Override
  public int descriptor() {
    return events.descriptor();
  }

  @Override
  public @Nullable CompletionQueue nextEvent() {
    synchronized (adapter) {
      checkOpen();
      return events.poll();
    }
  }

  @Override
  void release() {
    events.close();
  }
}
