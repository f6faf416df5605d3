package io.nm4j.ibverbs;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.MemorySegment;

/** Registers a node's allocated buffers with one context's device. Owned by the engine. */
final class BufferRegistrar implements Rdma.Domain {
  private final ProtectionDomain domain;
  private final DeviceLimits limits;
  private final PortName port;
  private final int ordering;

  private record RegisteredRegion(MemoryRegion region) implements Rdma.Registration {
    @Override
    public int localKey() {
      return region.localKey();
    }

    @Override
    public int remoteKey() {
      return region.remoteKey();
    }

    @Override
    public void close() {
      region.close();
    }
  }

  BufferRegistrar(ProtectionDomain domain, DeviceLimits limits, PortName port, int ordering) {
    this.ordering = ordering;
    this.domain = domain;
    this.limits = limits;
    this.port = port;
  }

  @Override
  public Rdma.Registration register(MemorySegment memory, Rdma.Rights rights)
      throws UnusableException {
    int atomic = atomics() == Rdma.Atomics.NONE ? 0 : Access.REMOTE_ATOMIC;
    int access =
        switch (rights) {
          // A window keeps its order, since its owner may read it with no completion.
          case NONE -> Access.LOCAL_WRITE | ordering;
          case READ -> Access.REMOTE_READ | ordering;
          case ALL -> Access.LOCAL_WRITE | Access.REMOTE_READ | Access.REMOTE_WRITE | atomic;
        };
    try {
      return new RegisteredRegion(domain.register(memory, access));
    } catch (VerbsException e) {
      throw new UnusableException(
          "cannot register it on %s: %s; if the locked-memory limit is low, %s"
              .formatted(port, e.getMessage(), RegisteredMemory.REMEDY),
          e);
    }
  }

  @Override
  public Rdma.Atomics atomics() {
    return switch (limits.atomics()) {
      case NONE -> Rdma.Atomics.NONE;
      case DEVICE -> Rdma.Atomics.DOMAIN;
      case GLOBAL -> Rdma.Atomics.PROCESSOR;
    };
  }
}
