package io.nm4j.ranks;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.ranks.schedule.Schedule;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * One point-to-point receive or probe. Owned by the engine, which holds its monitor while it writes
 * to the target.
 */
final class MessageReceive extends CallSubscription<Status> implements ReceiveHandler {
  final int source;

  /** The long message whose payload it is taking. */
  Mailbox.@Nullable Arrival claimed;

  private final long tag;
  private final @Nullable MemorySegment target;
  private final @Nullable Stride stride;
  private final boolean waits;
  private @Nullable ReceiveRequest payload;
  private MemorySegment packed = Schedule.EMPTY;

  /** With no target it is a probe. Unless it {@code waits}, it is empty if nothing has arrived. */
  MessageReceive(
      Communicator comm,
      CoreSubscriber<? super Status> subscriber,
      int source,
      long tag,
      @Nullable MemorySegment target,
      @Nullable Stride stride,
      boolean waits) {
    super(comm, subscriber);
    this.source = source;
    this.tag = tag;
    this.target = target;
    this.stride = stride;
    this.waits = waits;
  }

  @Override
  public void run() {
    if (!isCancelled()) {
      comm.mailbox.post(this);
    }
    if (!waits) {
      comm.mailbox.whenDrained(source, () -> complete(null));
    }
  }

  boolean matches(Status message) {
    return claimed == null
        && (source == World.ANY_SOURCE || source == message.source())
        && (tag == World.ANY_TAG || tag == message.tag());
  }

  /** Whether it may get the message. If not, it has ended, and the message stays. */
  boolean accepts(Status message) {
    long capacity =
        target == null
            ? 0
            : stride == null ? target.byteSize() : (long) stride.count() * stride.blockBytes();
    if (target == null) {
      complete(message);
    } else if (message.length() > capacity) {
      fail(Failure.tooSmall(capacity, message.length()));
    }
    return target != null && message.length() <= capacity;
  }

  /** Takes a whole payload, and returns whether it did. If not, it has ended. */
  boolean deliver(Status message, MemorySegment data) {
    MemorySegment into = Objects.requireNonNull(target);
    boolean settled;
    try {
      synchronized (this) {
        if (!isCancelled() && stride != null) {
          stride.unpack(data, message.length(), into);
        } else if (!isCancelled() && !data.equals(into)) {
          MemorySegment.copy(data, 0, into, 0, message.length());
        }
        settled = settle();
      }
    } catch (IllegalStateException closedArena) {
      fail(Failure.caller(closedArena));
      return false;
    }
    comm.mailbox.remove(this);
    if (settled) {
      comm.signalLater(() -> signal(message));
    }
    return settled;
  }

  /** Starts to take the payload of a long message. */
  void claim(Mailbox.Arrival message) {
    claimed = message;
    message.claimed = true;
    ReceiveRequest created;
    try {
      packed = stride == null ? Objects.requireNonNull(target) : stride.newPacked();
      synchronized (this) {
        created =
            comm.endpoint(message.status.source())
                .select(comm.space(), MessageHeader.payloadTag(message.id), -1)
                .newReceive(packed, this);
        payload = created;
      }
    } catch (IllegalStateException | OutOfMemoryError e) {
      fail(Failure.caller(e));
      return;
    }
    if (!isCancelled()) {
      created.addDemand(1);
      created.start();
    }
  }

  @Override
  public boolean take(IncomingMessage arrived) {
    Mailbox.Arrival message = claimed;
    if (message == null || payload == null || !payload.settle()) {
      return false;
    }
    boolean retracted = arrived.length() == 0;
    claimed = null;
    if (!retracted && !deliver(message.status, packed)) {
      comm.mailbox.release(message); // Its sender keeps it for the next receive.
      return false;
    }
    comm.mailbox.consumed(message, retracted);
    return true;
  }

  @Override
  public void end(Failure why) {
    Mailbox.Arrival message = claimed;
    if (message != null && why.kind() != Failure.Kind.CALLER) {
      claimed = null;
      comm.mailbox.consumed(message, false);
    }
    fail(message == null ? why : comm.attributeToRank(message.status.source(), "a receive", why));
  }

  @Override
  public boolean isInternal() {
    return true;
  }

  @Override
  public boolean runsOnAnyThread() {
    return true;
  }

  void fail(Failure why) {
    stopWriting();
    comm.mailbox.remove(this);
    if (settle()) {
      comm.signalLater(() -> signalFailure(why));
    }
  }

  @Override
  void onCancel() {
    stopWriting();
    comm.loop.execute(() -> comm.mailbox.remove(this));
  }

  private void complete(@Nullable Status message) {
    comm.mailbox.remove(this);
    if (settle()) {
      comm.signalLater(() -> signal(message));
    }
  }

  private synchronized void stopWriting() {
    if (payload != null) {
      payload.withdraw();
    }
  }
}
