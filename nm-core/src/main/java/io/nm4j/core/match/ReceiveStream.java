package io.nm4j.core.match;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.UnexpectedQueue;
import io.nm4j.core.wire.MalformedException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One tag of one gate: its unexpected messages, and the receives for exactly those. It exists only
 * while it has either, or holds credit. Owned by the engine.
 */
public final class ReceiveStream {
  public final ReceiveTable table;
  public final int space;
  public final long tag;

  /** Credit that the sender has spent and not got back. */
  public int creditHeld;

  /** The part of {@link #creditHeld} whose messages are delivered. */
  public int creditOwed;

  final IntrusiveList<PostedReceive> receives = new IntrusiveList<>();

  /** The rendezvous that follows the queued messages. A sender offers one at a time. */
  @Nullable PendingOffer offer;

  @Nullable PinnedStream pin;

  private @Nullable Backlog backlog;

  /** The state of a stream that has held an unexpected message. Most never do. */
  static final class Backlog {
    final UnexpectedQueue messages = new UnexpectedQueue();
    final IntrusiveList.Entry<ReceiveStream> inGate;
    final IntrusiveList.Entry<ReceiveStream> inTag;
    final IntrusiveList.Entry<ReceiveStream> inNode;

    Backlog(ReceiveStream stream) {
      inGate = new IntrusiveList.Entry<>(stream);
      inTag = new IntrusiveList.Entry<>(stream);
      inNode = new IntrusiveList.Entry<>(stream);
    }
  }

  ReceiveStream(ReceiveTable table, int space, long tag) {
    this.table = table;
    this.space = space;
    this.tag = tag;
  }

  /** Whether it holds neither a message nor an offer. */
  public boolean isEmpty() {
    return offer == null && head() == null;
  }

  public void requireNoOffer() {
    if (offer != null) {
      throw new MalformedException("a message behind an open offer on tag " + tag);
    }
  }

  Backlog backlog() {
    if (backlog == null) {
      backlog = new Backlog(this);
    }
    return backlog;
  }

  byte @Nullable [] head() {
    return backlog == null ? null : backlog.messages.peek();
  }

  boolean isDetached() {
    return pin != null && pin.detached;
  }

  void reportWaits(Consumer<PendingWait> report) {
    if (!isEmpty() && (offer == null || !offer.isWanted())) {
      int count = backlog().messages.size() + (offer == null ? 0 : 1);
      long bytes = backlog().messages.bytes() + (offer == null ? 0 : offer.length());
      report.accept(new PendingWait(PendingWait.Kind.UNWANTED, space, tag, -1, count, bytes));
    }
    receives.snapshot().forEach(receive -> report.accept(receive.asWait()));
  }
}
