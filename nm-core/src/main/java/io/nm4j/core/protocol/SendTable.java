package io.nm4j.core.protocol;

import io.nm4j.core.collection.TagMap;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.match.TagSpacePolicies;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.TagSpacePolicy;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One gate's pending sends by tag, the limit on them, and their completions. Owned by the engine,
 * except where a method says otherwise.
 */
public final class SendTable {

  @SuppressWarnings("UnnecessaryLambda") // Linking it on first use would need heap.
  private static final BiConsumer<SendStream, Failure> FAIL_STREAM =
      (stream, why) -> {
        PostedSend.failAll(stream.parked, why);
        PostedSend.failAll(stream.sends, why);
      };

  final SendStallMonitor monitor;

  private final GateProtocols gate;
  private final EventLoop loop;
  private final TagSpacePolicies policies;
  private final AtomicInteger pending = new AtomicInteger();
  private final TagMap<SendStream> streams = new TagMap<>();
  private final ArrayDeque<PostedSend> finished = new ArrayDeque<>(2);
  private int completing;
  private int sendsWhileCompleting;
  private @Nullable SendStream recent;
  private @Nullable Failure ended;

  SendTable(GateProtocols gate, Counters counters) {
    this.gate = gate;
    monitor = new SendStallMonitor(gate);
    loop = gate.node.loop();
    policies = gate.node.matcher().policies;
    counters.derive(counters.level("sends.pending"), pending::get);
  }

  /** Counts a pending operation against {@code send.limit}, or says why not. Any thread. */
  public @Nullable Failure admit() {
    if (pending.incrementAndGet() <= gate.node.sendLimit()) {
      return null;
    }
    pending.decrementAndGet();
    return Failure.limit(
        ("%s has %d sends pending, which is the send.limit; wait for some to complete,"
                + " or send a Publisher")
            .formatted(gate.owner, gate.node.sendLimit()));
  }

  /** Undoes one {@link #admit}. */
  public void release() {
    pending.decrementAndGet();
  }

  /** Runs the completions of the sends that have finished. Call it once the packet is flushed. */
  public void runCompletions() {
    // A subscriber that retries on an ended gate adds to the queue, and must wait for a later call.
    PostedSend send;
    completing++;
    for (int due = finished.size(); due > 0 && (send = finished.poll()) != null; due--) {
      if (send instanceof PublisherSend && loop.isBorrowed()) {
        loop.submit(send::finish);
      } else {
        send.finish();
      }
    }
    if (--completing == 0 && sendsWhileCompleting > 0) {
      sendsWhileCompleting = 0;
      gate.writer.flush();
    }
  }

  /**
   * A message has been written outside a turn. If completions are starting a series of sends, as
   * under {@code flatMap}, all but the first share packets.
   */
  void wroteDirectly() {
    if (completing == 0 || sendsWhileCompleting++ == 0) {
      gate.writer.flush();
    }
  }

  /**
   * Runs the completions that are waiting for the running one to return. It may not for long, and
   * {@code flatMap} searches all its unfinished sends each time that one finishes.
   */
  void runOvertakenCompletions() {
    if (completing > 0 && !finished.isEmpty()) {
      runCompletions();
    }
  }

  public void reportWaits(Consumer<PendingWait> report) {
    streams.snapshot().forEach(stream -> stream.reportWaits(report));
  }

  /** Fails the sends that are pending on one tag. Not from a callback. */
  public void fail(int space, long tag, Failure why) {
    SendStream stream = streams.get(space, tag);
    if (stream != null) {
      stream.removeAll(why);
      stream.wake();
    }
  }

  void end(Failure why) {
    Failure first = ended == null ? why : ended;
    ended = first;
    if (loop.isBorrowed()) {
      loop.submit(() -> end(first));
      return;
    }
    monitor.stop();
    for (SendStream stream : streams.snapshot()) {
      stream.removeAll(first);
      forget(stream);
    }
    gate.rendezvousSender.stop();
    runCompletions();
  }

  void failWithoutHeap(Failure why) {
    ended = why;
    streams.forEach(why, FAIL_STREAM);
  }

  List<SendStream> streams() {
    return streams.snapshot();
  }

  void creditReceived(int space, long tag, int amount) {
    if (ended == null) {
      gate.creditSender.refund(streams.get(space, tag), tag, amount);
    }
  }

  void wantReceived(boolean everySpace, int space, long value, long mask) {
    SendStream exact;
    if (everySpace || mask != -1) {
      gate.creditSender.wanted(
          stream -> everySpace || (stream.space == space && ((stream.tag ^ value) & mask) == 0));
    } else if ((exact = streams.get(space, value)) != null) {
      gate.creditSender.wanted(exact);
    }
  }

  /** Whether the policy of a tag space lets a send go straight to the link. */
  boolean mayBypassQueue(int space, long tag) {
    TagSpacePolicy policy = policies.of(space);
    return policy == TagSpacePolicy.DEFAULT
        || (!policy.followsControlFrames(space, tag) && policy.refuseSend(gate.owner, tag) == null);
  }

  /** Acts on a send that is new, has more to send, or is cancelled. It runs no completion. */
  void update(PostedSend send) {
    assert loop.inLoop();
    SendStream stream = send.stream;
    if (stream == null) {
      enqueue(send);
    } else {
      if (send.isCancelled()) {
        stream.remove(send);
      }
      stream.resume(send);
    }
  }

  void retire(PostedSend send) {
    send.entry().unlink();
    send.retired();
    send.over = true;
    send.stream = null;
    release();
    if (send instanceof PublisherSend) {
      loop.subscriberRemoved();
    } else {
      loop.operationClosed();
    }
    finished.add(send);
    gate.owner.scheduleWrite();
  }

  /** The stream of a tag, made if there is none. */
  SendStream stream(int space, long tag) {
    SendStream stream = recent;
    if (stream == null || stream.tag != tag || stream.space != space) {
      stream = streams.get(space, tag);
      if (stream == null) {
        stream = new SendStream(gate, space, tag);
        streams.put(space, tag, stream);
      }
      recent = stream;
    }
    return stream;
  }

  void forgetIfUnused(SendStream stream) {
    if (stream.isUnused()) {
      forget(stream);
    }
  }

  private void enqueue(PostedSend send) {
    // A publisher may be idle for long, and must not keep callers from driving the engine.
    if (send instanceof PublisherSend) {
      loop.subscriberAdded();
    } else {
      loop.operationOpened();
    }
    send.failure =
        ended != null || send instanceof SendFence
            ? ended
            : policies.of(send.space).refuseSend(gate.owner, send.tag);
    if (send.failure != null) {
      retire(send);
      return;
    }
    SendStream stream = stream(send.space, send.tag);
    boolean first = stream.sends.isEmpty();
    send.stream = stream;
    if (!first) {
      monitor.watch();
    }
    send.enqueued();
    stream.sends.append(send.entry());
    if (send.urgent) {
      stream.urgentSends++;
    }
    if (send.isCancelled()) {
      stream.remove(send);
    }
    if (first || send.urgent) {
      stream.wake();
    }
    gate.owner.connect();
  }

  private void forget(SendStream stream) {
    gate.creditSender.endStall(stream);
    stream.entry.unlink();
    stream.bounced.unlink();
    streams.remove(stream.space, stream.tag);
    recent = null;
  }
}
