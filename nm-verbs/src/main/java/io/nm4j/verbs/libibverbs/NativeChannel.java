package io.nm4j.verbs.libibverbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.ffi.Fd;
import io.nm4j.verbs.CompletionChannel;
import io.nm4j.verbs.CompletionQueue;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** An {@code ibv_comp_channel}. */
final class NativeChannel extends Handle implements CompletionChannel {
  /** Where the library stores the queue and the queue's context. */
  private final MemorySegment results = Arena.ofAuto().allocate(JAVA_LONG, 2);

  private final int descriptor;

  NativeChannel(Context context) {
    super(
        context,
        "a completion channel",
        IbvFunction.IBV_CREATE_COMP_CHANNEL.create(
            "create a completion channel on " + context.name, context.pointer()),
        IbvFunction.IBV_DESTROY_COMP_CHANNEL);
    descriptor = new Struct(Structs.COMP_CHANNEL, pointer()).getInt("fd");
    Fd.setNonBlocking(descriptor);
  }

  @Override
  public int descriptor() {
    return descriptor;
  }

  @Override
  public @Nullable CompletionQueue nextEvent() {
    try {
      long at = results.address();
      if (!IbvFunction.IBV_GET_CQ_EVENT.getEvent(this::toString, pointer(), at, at + Long.BYTES)) {
        return null;
      }
      long queue = results.get(JAVA_LONG, 0);
      // Destroying the queue would block for as long as the event is unacknowledged.
      IbvFunction.IBV_ACK_CQ_EVENTS.call(queue, 1);
      return (CompletionQueue) context.resources.get(queue);
    } finally {
      Reference.reachabilityFence(results);
    }
  }
}
