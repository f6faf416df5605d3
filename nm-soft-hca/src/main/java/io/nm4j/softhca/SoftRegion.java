package io.nm4j.softhca;

import io.nm4j.verbs.Access;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Registered memory. The adapter reaches it through its segment, so every access is checked. */
final class SoftRegion extends SoftResource implements MemoryRegion {
  /** Never started. It tests whether a segment is confined to one thread. */
  private static final Thread OTHER_THREAD =
      Thread.ofPlatform().inheritInheritableThreadLocals(false).unstarted(() -> {});

  static {
    // It would keep the class loader of whichever application first registers memory.
    OTHER_THREAD.setContextClassLoader(null);
  }

  private final SoftDomain domain;
  private final MemorySegment memory;
  final int access;
  private final int localKey;
  private final int remoteKey;

  SoftRegion(SoftDomain domain, MemorySegment memory, int access) {
    super(domain.device, "a memory region");
    this.domain = domain;
    this.memory = memory;
    this.access = access;
    String problem = problem(memory, access);
    if (problem != null) {
      throw adapter.error(
          VerbsException.EINVAL, "register " + memory.byteSize() + " bytes", problem);
    }
    if (!tryLock(KeyTable.pageBytes(memory))) {
      throw VerbsException.lockedMemory(
          adapter.name, memory.byteSize(), adapter.lockedMemory.limit());
    }
    localKey = adapter.keys.freeKey(0);
    remoteKey = adapter.keys.freeKey(localKey);
    adapter.keys.add(this);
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

  /** The bytes at an address, or null if the domain may not use them in this way. */
  @Nullable MemorySegment slice(SoftDomain user, long address, long length, int wanted) {
    long offset = address - memory.address();
    boolean allowed =
        user.equals(domain)
            && (access & wanted) == wanted
            && offset >= 0
            && length >= 0
            && offset <= memory.byteSize() - length
            && memory.scope().isAlive();
    return allowed ? memory.asSlice(offset, length) : null;
  }

  @Override
  void unregister() {
    adapter.keys.remove(this);
  }

  private static @Nullable String problem(MemorySegment memory, int access) {
    boolean writable = (access & Access.LOCAL_WRITE) != 0;
    if (!memory.isNative() || !memory.scope().isAlive() || memory.byteSize() == 0) {
      return "the memory is on the heap, freed or empty";
    } else if (!memory.isAccessibleBy(OTHER_THREAD)) {
      return "the memory is confined to one thread; use a shared or automatic arena";
    } else if ((access & ~(Access.ALL | Access.RELAXED_ORDERING)) != 0) {
      return "unknown access bits in " + access;
    } else if (!writable && (access & (Access.REMOTE_WRITE | Access.REMOTE_ATOMIC)) != 0) {
      return "remote writes and atomics need LOCAL_WRITE";
    }
    return writable && memory.isReadOnly() ? "the memory is read-only" : null;
  }
}
