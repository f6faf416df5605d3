package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.collection.TagMap;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.match.TagSpacePolicies;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.TagSpacePolicy;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One gate's pending sends by tag, the limit on them, and their completions. Owned by the engine,
 * except where a method says otherwise.
 */
public final class SendTable {
  private final GateProtocols gate;
  private final EventLoop loop;
  private final TagSpacePolicies policies;
  private final AtomicInteger pending = new AtomicInteger();
  private final TagMap<SendStream> streams = new TagMap<>();
  private final ArrayDeque<PostedSend> finished = new ArrayDeque<>(2);
  private @Nullable SendStream recent;
  private @Nullable Failure ended;

  SendTable(GateProtocols gate, Counters counters) {
    this.gate = gate;
    loop = gate.node.loop();
    policies = gate.node.matcher().policies;
    counters.derive("sends.pending", pending::get);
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
    for (int due = finished.size(); due > 0 && (send = finished.poll()) != null; due--) {
      if (send.failure != null) {
        send.cancelSource();
      }
      if (!send.isCancelled()) {
        send.completion.finished(send.failure);
      }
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
    if (ended == null) {
      ended = why;
      for (SendStream stream : streams.snapshot()) {
        stream.removeAll(why);
        forget(stream);
      }
      runCompletions();
    }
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

  /** Whether the policy of a send's tag space lets it go straight to the link. */
  boolean mayBypassQueue(PostedSend send) {
    TagSpacePolicy policy = policies.of(send.space);
    return policy == TagSpacePolicy.DEFAULT
        || (!policy.followsControlFrames(send.space, send.tag)
            && policy.refuseSend(gate.owner, send.tag) == null);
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
      stream.wake();
    }
  }

  void retire(PostedSend send) {
    if (send.entry != null) {
      send.entry.unlink();
    }
    if (send.region != null) {
      send.region.release();
    }
    send.over = true;
    send.stream = null;
    release();
    loop.operationClosed();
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
    if (stream.creditSpent == 0 && stream.isIdle()) {
      forget(stream);
    }
  }

  private void enqueue(PostedSend send) {
    loop.operationOpened();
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
    send.region = gate.node.buffers().retain(send.segment());
    send.entry = new IntrusiveList.Entry<>(send);
    stream.sends.append(send.entry);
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
