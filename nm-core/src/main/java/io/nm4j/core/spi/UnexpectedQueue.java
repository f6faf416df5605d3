package io.nm4j.core.spi;

import io.nm4j.core.wire.Frame;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Messages that came before their receive, oldest first, on the heap. Owned by the engine. */
public final class UnexpectedQueue {
  private final ArrayDeque<byte[]> messages = new ArrayDeque<>(1);
  private int bytes;

  public void add(IncomingMessage message) {
    byte[] copy = message.bytes();
    messages.add(copy);
    bytes += copy.length;
  }

  public byte @Nullable [] peek() {
    return messages.peek();
  }

  public byte[] remove() {
    byte[] head = messages.remove();
    bytes -= head.length;
    return head;
  }

  public int size() {
    return messages.size();
  }

  /** The length of all the payloads. */
  public int bytes() {
    return bytes;
  }

  /** The credit that the messages cost, which is also about the heap that they take. */
  public int cost() {
    return bytes + size() * Frame.CHARGE;
  }
}
