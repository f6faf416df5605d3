package io.nm4j.service;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.send.Outbox;
import io.nm4j.core.send.StreamSend;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A send of no messages, which finishes when those before it on its tag have. */
final class Marker extends StreamSend<byte[]> {
  private final Consumer<@Nullable Failure> reached;

  Marker(Outbox outbox, long tag, Consumer<@Nullable Failure> reached) {
    super(outbox, Switchboard.DATA_SPACE, tag);
    this.reached = reached;
    complete(null);
  }

  @Override
  protected void demand(int count) {}

  @Override
  protected void dismiss() {}

  @Override
  protected int size(byte[] element) {
    return element.length;
  }

  @Override
  protected void encode(byte[] element, byte[] target, int offset, int size) {
    System.arraycopy(element, 0, target, offset, size);
  }

  @Override
  protected byte[] encode(byte[] element, int size) {
    return element;
  }

  @Override
  protected void finished(@Nullable Failure failure) {
    reached.accept(failure);
  }
}
