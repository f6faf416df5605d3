package io.nm4j.ranks;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.Selector;
import org.jspecify.annotations.Nullable;

/**
 * The engine receive that brings a mailbox the messages of one rank, or of any. It takes one at a
 * time, and only while a receive waits, so flow control stops the other senders. Owned by the
 * engine.
 */
final class Inlet implements ReceiveHandler {
  final ReceiveRequest receive;

  /** The posted receives that name its source. */
  int waiting;

  /** How many messages it has brought. */
  long taken;

  @Nullable Failure ended;
  private final Mailbox mailbox;
  private final int source;
  private boolean hasDemand;

  Inlet(Mailbox mailbox, int source, Selector selector) {
    this.mailbox = mailbox;
    this.source = source;
    receive = selector.newReceive(null, this);
  }

  void demand() {
    if (waiting > 0 && !hasDemand) {
      hasDemand = true;
      receive.addDemand(1);
    }
  }

  @Override
  public boolean take(IncomingMessage message) {
    hasDemand = false;
    taken++;
    mailbox.arrived(message);
    demand();
    return true;
  }

  @Override
  public void end(Failure why) {
    ended = why;
    mailbox.sourceEnded(source, why);
  }

  @Override
  public boolean keepsBytes() {
    return false;
  }

  @Override
  public boolean isInternal() {
    return true;
  }

  @Override
  public boolean runsOnAnyThread() {
    return true;
  }
}
