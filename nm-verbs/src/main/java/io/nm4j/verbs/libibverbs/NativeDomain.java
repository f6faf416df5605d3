package io.nm4j.verbs.libibverbs;

import io.nm4j.ffi.Errno;
import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.SharedReceiveQueue;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** An {@code ibv_pd}, with its regions and address handles. */
final class NativeDomain extends Handle implements ProtectionDomain {
  NativeDomain(Context context) {
    super(
        context,
        "a protection domain",
        IbvFunction.IBV_ALLOC_PD.create(
            "create a protection domain on " + context.name, context.pointer()),
        IbvFunction.IBV_DEALLOC_PD);
  }

  @Override
  public MemoryRegion register(MemorySegment memory, int access) {
    String what = "register %d bytes on %s".formatted(memory.byteSize(), context.name);
    if (!memory.isNative() || !memory.scope().isAlive()) {
      throw new VerbsException(
          VerbsException.EINVAL, "cannot " + what + ": the memory is on the heap, or freed");
    }
    // Unlike ibv_reg_mr, this drops the optional access flags that the kernel does not know.
    long region =
        IbvFunction.IBV_REG_MR_IOVA2.call(
            pointer(), memory.address(), memory.byteSize(), memory.address(), access);
    if (region != 0) {
      return context.track(new Region(context, region, memory));
    }
    int errno = Errno.last();
    long limit = KernelFiles.lockedMemoryLimit();
    // A limit of 0 gives EPERM.
    if (limit != Long.MAX_VALUE && (errno == Errno.ENOMEM || errno == Errno.EPERM)) {
      throw VerbsException.lockedMemory(context.name, memory.byteSize(), limit);
    }
    throw IbvFunction.IBV_REG_MR_IOVA2.failure(what, errno);
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector destination) {
    try (Arena arena = Arena.ofConfined()) {
      Struct vector = Struct.allocate(arena, Structs.AH_ATTR);
      AddressVectors.write(vector, destination);
      String what = "reach %s from %s".formatted(destination, context.name);
      return context.track(
          new Address(
              context, IbvFunction.IBV_CREATE_AH.create(what, pointer(), vector.address())));
    }
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int buffersPerRequest) {
    return context.track(NativeSharedReceiveQueue.create(this, depth, buffersPerRequest));
  }

  @Override
  public QueuePair createQueuePair(QueuePairSpec spec) {
    return context.track(NativeQueuePair.create(this, spec));
  }

  private static final class Address extends Handle implements AddressHandle {
    Address(Context context, long pointer) {
      super(context, "an address handle", pointer, IbvFunction.IBV_DESTROY_AH);
    }
  }

  private static final class Region extends Handle implements MemoryRegion {
    private final MemorySegment memory;
    private final int localKey;
    private final int remoteKey;

    Region(Context context, long pointer, MemorySegment memory) {
      super(context, "a memory region", pointer, IbvFunction.IBV_DEREG_MR);
      this.memory = memory;
      Struct region = new Struct(Structs.MR, pointer);
      localKey = region.getInt("lkey");
      remoteKey = region.getInt("rkey");
    }

    @Override
    public MemorySegment memory() {
      return memory;
    }

    @Override
    public int localKey() {
      return localKey;
    }

    @Override
    public int remoteKey() {
      return remoteKey;
    }
  }
}
