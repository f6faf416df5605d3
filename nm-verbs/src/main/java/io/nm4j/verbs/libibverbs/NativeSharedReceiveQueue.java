package io.nm4j.verbs.libibverbs;

import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SharedReceiveQueue;
import java.lang.foreign.Arena;

/** An {@code ibv_srq}. */
final class NativeSharedReceiveQueue extends Handle implements SharedReceiveQueue {
  private final DataPathOp post;
  private final int capacity;

  private NativeSharedReceiveQueue(Context context, long pointer, int capacity) {
    super(context, "a shared receive queue", pointer, IbvFunction.IBV_DESTROY_SRQ);
    this.capacity = capacity;
    post = DataPathOp.of(context.pointer(), "post_srq_recv");
  }

  static NativeSharedReceiveQueue create(NativeDomain domain, int depth, int buffersPerRequest) {
    try (Arena arena = Arena.ofConfined()) {
      Struct init =
          Struct.allocate(arena, Structs.SRQ_INIT_ATTR)
              .set("attr.max_wr", depth)
              .set("attr.max_sge", buffersPerRequest);
      String what =
          "create a shared receive queue of %d on %s".formatted(depth, domain.context.name);
      long pointer = IbvFunction.IBV_CREATE_SRQ.create(what, domain.pointer(), init.address());
      return new NativeSharedReceiveQueue(domain.context, pointer, init.getInt("attr.max_wr"));
    }
  }

  @Override
  public int capacity() {
    return capacity;
  }

  @Override
  public void post(ReceiveList receives) {
    ((NativeReceiveList) receives).post(post, this);
  }

  @Override
  public void armLimit(int requests) {
    try (Arena arena = Arena.ofConfined()) {
      Struct change = Struct.allocate(arena, Structs.SRQ_ATTR).set("srq_limit", requests);
      IbvFunction.IBV_MODIFY_SRQ.check(
          "set the limit of %s to %d".formatted(this, requests),
          pointer(),
          change.address(),
          Constants.IBV_SRQ_LIMIT);
    }
  }
}
