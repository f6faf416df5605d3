package io.nm4j.core.receive;

import io.nm4j.core.counter.Wait;
import io.nm4j.core.table.Chain;
import io.nm4j.core.wire.MalformedException;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What one gate has sent on one tag and nobody has taken yet, and who waits for exactly that. It
 * exists only while it holds something. Owned by the engine.
 */
final class InStream {
  final Inbox inbox;
  final int space;
  final long tag;
  final Chain<Receive> receives = new Chain<>();

  /** The rendezvous that follows the queued messages. A sender offers one at a time. */
  @Nullable Transfer transfer;

  /** Credit that the sender has spent and not got back. */
  int held;

  /** The part of {@link #held} that is delivered, and due back. */
  int owed;

  private @Nullable Backlog backlog;

  /** The state of a stream that has had to wait. Most never do. */
  static final class Backlog {
    final ArrayDeque<byte[]> messages = new ArrayDeque<>(1);
    final Chain.Place<InStream> inGate;
    final Chain.Place<InStream> inTopic;
    final Chain.Place<InStream> inNode;

    Backlog(InStream stream) {
      inGate = new Chain.Place<>(stream);
      inTopic = new Chain.Place<>(stream);
      inNode = new Chain.Place<>(stream);
    }
  }

  InStream(Inbox inbox, int space, long tag) {
    this.inbox = inbox;
    this.space = space;
    this.tag = tag;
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

  boolean isEmpty() {
    return transfer == null && (backlog == null || backlog.messages.isEmpty());
  }

  void waits(Consumer<Wait> report) {
    if (!isEmpty() && (transfer == null || !transfer.isWanted())) {
      int count = backlog().messages.size() + (transfer == null ? 0 : 1);
      long bytes = backlog().messages.stream().mapToLong(message -> message.length).sum();
      bytes += transfer == null ? 0 : transfer.length;
      report.accept(new Wait(Wait.Kind.UNWANTED, space, tag, -1, count, bytes));
    }
    receives.snapshot().forEach(receive -> report.accept(receive.waiting()));
  }

  void requireNoTransfer() {
    if (transfer != null) {
      throw new MalformedException("a message behind an open offer on tag " + tag);
    }
  }

  boolean isListedAsWaiting() {
    return backlog != null && backlog.inNode.isChained();
  }
}
