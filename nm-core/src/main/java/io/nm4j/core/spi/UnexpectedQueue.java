package io.nm4j.core.spi;

import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Messages that came before their receive, oldest first, on the heap. A queue of one needs no
 * array, since a node may hold very many of those. Owned by the engine.
 */
public class UnexpectedQueue {
  private static final byte[] EMPTY = {};

  private byte @Nullable [] head;
  private @Nullable ArrayDeque<byte[]> rest;
  private int bytes;

  public UnexpectedQueue() {}

  public final void add(IncomingMessage message) {
    byte[] copy = message.length() == 0 ? EMPTY : message.bytes();
    if (head == null) {
      head = copy;
    } else {
      rest = rest == null ? new ArrayDeque<>(2) : rest;
      rest.add(copy);
    }
    bytes += copy.length;
  }

  public final byte @Nullable [] peek() {
    return head;
  }

  public final byte[] remove() {
    byte[] oldest = Objects.requireNonNull(head);
    head = rest == null ? null : rest.poll();
    rest = head == null ? null : rest;
    bytes -= oldest.length;
    return oldest;
  }

  public final void clear() {
    head = null;
    rest = null;
    bytes = 0;
  }

  public final int size() {
    return head == null ? 0 : rest == null ? 1 : 1 + rest.size();
  }

  /** The length of all the payloads. */
  public final int bytes() {
    return bytes;
  }
}
