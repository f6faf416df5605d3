package io.nm4j.core.gate;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.send.Outbox;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.PacketWriter;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * How many of a gate's small messages the peer's node is known to hold, and the flushes that wait
 * to know. A large message needs no receipt: its send completes only once it is taken. Owned by the
 * engine.
 */
final class Receipts {
  private final Loop loop;
  private final Outbox outbox;
  private final ArrayDeque<Flush> flushes = new ArrayDeque<>(0);
  private long confirmed;
  private boolean askDue;
  private @Nullable Failure ended;

  Receipts(Loop loop, Outbox outbox) {
    this.loop = loop;
    this.outbox = outbox;
  }

  long missing() {
    return outbox.smallSent() - confirmed;
  }

  /** Starts a flush that the outbox has admitted. */
  void add(Flush flush) {
    flush.target = outbox.smallSent();
    flushes.add(flush);
    loop.operationOpened();
    askDue = missing() > 0;
    finishFlushes();
  }

  void confirm(long count) {
    if (count < confirmed || count > outbox.smallSent()) {
      throw new MalformedException("a receipt for " + count + " messages");
    }
    confirmed = count;
    finishFlushes();
  }

  void write(PacketWriter writer) {
    askDue = askDue && !writer.control(Frame.FLUSH, 0, 0, 0, 0);
  }

  /** No more receipts will come. */
  void end(Failure why) {
    ended = why;
    finishFlushes();
  }

  private void finishFlushes() {
    Flush flush;
    while ((flush = flushes.peek()) != null && (flush.target <= confirmed || ended != null)) {
      flushes.remove();
      outbox.release();
      loop.operationClosed();
      flush.finished(flush.target <= confirmed ? null : ended);
    }
  }
}
