package io.nm4j.core.match;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.UnexpectedQueue;
import io.nm4j.core.wire.MalformedException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One tag of one gate: its unexpected messages, the offers behind those, and the receives for
 * exactly that tag. It exists only while it has any of these, or holds credit. A peer can make very
 * many, so its parts are made when first needed. Owned by the engine.
 */
public final class ReceiveStream extends UnexpectedQueue {
  public final ReceiveTable table;
  public final int space;
  public final long tag;

  /** Credit that the sender has spent and not got back. */
  public int creditHeld;

  /** The part of {@link #creditHeld} whose messages are delivered. */
  public int creditOwed;

  @Nullable IntrusiveList<PostedReceive> receives;
  @Nullable IntrusiveList<PendingOffer> offers;
  @Nullable PinnedStream pin;

  // Its entries among the streams that hold something: its gate's, and its tag's on all gates.
  IntrusiveList.@Nullable Entry<ReceiveStream> inGate;
  IntrusiveList.@Nullable Entry<ReceiveStream> inTag;

  ReceiveStream(ReceiveTable table, int space, long tag) {
    this.table = table;
    this.space = space;
    this.tag = tag;
  }

  /** Whether it holds neither a message nor an offer. */
  public boolean isEmpty() {
    return peek() == null && firstOffer() == null;
  }

  public @Nullable PendingOffer firstOffer() {
    return offers == null ? null : offers.peek();
  }

  public void requireNoOffer() {
    if (firstOffer() != null) {
      throw new MalformedException("a message behind an open offer on tag " + tag);
    }
  }

  IntrusiveList<PostedReceive> receives() {
    if (receives == null) {
      receives = new IntrusiveList<>();
    }
    return receives;
  }

  List<PostedReceive> postedReceives() {
    return receives == null ? List.of() : receives.snapshot();
  }

  /**
   * Whether its messages are dropped, so that an offer behind them must not be delivered either.
   */
  boolean isDiscarding() {
    return pin != null && pin.discarding;
  }

  boolean isDetached() {
    return pin != null && pin.detached;
  }

  void reportWaits(Consumer<PendingWait> report) {
    PendingOffer offer = firstOffer();
    if (!isEmpty() && (offer == null || !offer.isWanted())) {
      int count = size();
      long total = bytes();
      for (; offer != null; offer = offer.next()) {
        count++;
        total += offer.length();
      }
      report.accept(new PendingWait(PendingWait.Kind.UNWANTED, space, tag, -1, count, total));
    }
    postedReceives().forEach(receive -> report.accept(receive.asWait()));
  }
}
