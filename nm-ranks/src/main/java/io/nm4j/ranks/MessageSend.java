package io.nm4j.ranks;

import io.nm4j.core.spi.Completion;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.SendRequest;
import io.nm4j.ranks.schedule.Schedule;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * One point-to-point send. Owned by the engine; its monitor guards {@link #request} against a
 * cancel.
 */
final class MessageSend extends CallSubscription<Void> implements Completion {
  final int destination;
  private final long tag;
  private final MemorySegment source;
  private final @Nullable Stride stride;
  private @Nullable SendRequest request;
  private long id;

  MessageSend(
      Communicator comm,
      CoreSubscriber<? super Void> subscriber,
      int destination,
      long tag,
      MemorySegment source,
      @Nullable Stride stride) {
    super(comm, subscriber);
    this.destination = destination;
    this.tag = tag;
    this.source = source;
    this.stride = stride;
  }

  @Override
  public void run() {
    Failure refusal = comm.mailbox.add(this);
    if (refusal != null) {
      fail(refusal);
      return;
    }
    try {
      start();
    } catch (IllegalStateException | OutOfMemoryError e) {
      fail(Failure.caller(e));
    }
  }

  @Override
  public void finished(@Nullable Failure failure) {
    if (failure != null) {
      fail(comm.attributeToRank(destination, "a send", failure));
    } else if (comm.mailbox.remove(this) && settle()) {
      signal(null);
    }
  }

  /** Whether it waits for its receiver. */
  boolean needsPeer() {
    return request != null && !request.isOver();
  }

  void fail(Failure why) {
    if (retract() && settle()) {
      signalFailure(why);
    }
  }

  @Override
  void onCancel() {
    stopReading();
    comm.loop.execute(this::retract);
  }

  private void start() {
    Endpoint gate = comm.endpoint(destination);
    int space = comm.spaceOf(destination);
    MemorySegment data;
    SendRequest created;
    synchronized (this) {
      if (isCancelled()) {
        comm.loop.defer(this::retract);
        return;
      }
      data = stride == null ? source : stride.pack(source);
      if (data.byteSize() <= MessageHeader.MAX_INLINE_BYTES) {
        MemorySegment[] parts = {MessageHeader.ofShort(comm.rank, tag), data};
        created = gate.newSend(space, MessageHeader.TAG, false, parts, this);
      } else {
        id = comm.mailbox.nextPayloadId();
        created = gate.newSend(space, MessageHeader.payloadTag(id), false, data, this);
      }
      request = created;
    }
    if (id != 0) {
      // Nothing withdraws the header, so the receiver always learns of the payload's tag.
      Completion sent =
          failure -> {
            if (failure != null) {
              id = 0;
              finished(failure);
            }
          };
      gate.newSend(
              space,
              MessageHeader.TAG,
              false,
              MessageHeader.ofLong(comm.rank, tag, data.byteSize(), id),
              sent)
          .start();
    }
    created.start();
  }

  /** Returns whether it was pending. */
  private boolean retract() {
    if (!comm.mailbox.remove(this)) {
      return false;
    }
    stopReading();
    if (id != 0) {
      // Behind the withdrawal, which the engine has yet to act on.
      comm.loop.execute(
          () ->
              comm.endpoint(destination)
                  .newSend(
                      comm.spaceOf(destination),
                      MessageHeader.payloadTag(id),
                      false,
                      Schedule.EMPTY,
                      _ -> {})
                  .start());
    }
    return true;
  }

  private synchronized void stopReading() {
    if (request != null) {
      request.withdraw();
    }
  }
}
