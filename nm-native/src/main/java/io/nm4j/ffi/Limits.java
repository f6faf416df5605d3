package io.nm4j.ffi;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;

/** This process's resource limits. */
public final class Limits {
  static final int RLIMIT_MEMLOCK = 8;
  static final StructLayout RLIMIT =
      MemoryLayout.structLayout(JAVA_LONG.withName("rlim_cur"), JAVA_LONG.withName("rlim_max"));

  private static final Libc GETRLIMIT = new Libc("getrlimit");

  private Limits() {}

  /** The bytes that may be locked in memory, or {@code Long.MAX_VALUE} if there is no limit. */
  public static long lockedMemory() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment limits = arena.allocate(RLIMIT);
      GETRLIMIT.check(RLIMIT_MEMLOCK, limits.address(), 0, 0);
      long soft = limits.get(JAVA_LONG, RLIMIT.byteOffset(groupElement("rlim_cur")));
      return soft < 0 ? Long.MAX_VALUE : soft;
    }
  }
}
