package io.nm4j.verbs.libibverbs;

import io.nm4j.ffi.Errno;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.VerbsException;
import java.lang.ref.Reference;

/** An {@code ibv_cq}. */
@SuppressWarnings("ReachabilityFenceUsage") // Nothing throws between an access and its fence.
final class NativeCompletionQueue extends Handle implements CompletionQueue {
  private final DataPathOp poll;
  private final DataPathOp notify;

  NativeCompletionQueue(Context context, long pointer) {
    super(context, "a completion queue", pointer, IbvFunction.IBV_DESTROY_CQ);
    poll = DataPathOp.of(context.pointer(), "poll_cq");
    notify = DataPathOp.of(context.pointer(), "req_notify_cq");
  }

  @Override
  public int capacity() {
    return new Struct(Structs.CQ_HEAD, pointer()).getInt("cqe");
  }

  @Override
  public void resize(int entries) {
    IbvFunction.IBV_RESIZE_CQ.check("resize %s to %d".formatted(this, entries), pointer(), entries);
  }

  @Override
  public void arm(boolean solicitedOnly) {
    int errno = Math.abs(notify.call(pointer(), solicitedOnly ? 1 : 0, 0));
    if (errno != 0) {
      throw new VerbsException(errno, "cannot arm %s: %s".formatted(this, Errno.describe(errno)));
    }
  }

  @Override
  public int poll(Completions batch) {
    NativeCompletions completions = (NativeCompletions) batch;
    int count = poll.call(pointer(), completions.capacity(), completions.address);
    Reference.reachabilityFence(completions);
    if (count < 0) {
      throw new VerbsException(
          VerbsException.EIO, "cannot poll %s: the provider returned %d".formatted(this, count));
    }
    return count;
  }
}
