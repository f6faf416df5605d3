package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The processors, among the first 64, on which the calling thread may run. Failures throw {@link
 * NativeException}.
 */
public final class Affinity {
  private static final Libc GET = new Libc("sched_getaffinity");
  private static final Libc SET = new Libc("sched_setaffinity");

  /** The kernel refuses a set with fewer bits than it has processors; it has at most 8,192. */
  private static final int WORDS = 8192 / Long.SIZE;

  private Affinity() {}

  public static long get() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment set = arena.allocate(JAVA_LONG, WORDS);
      GET.check(0, set.byteSize(), set.address(), 0);
      return set.get(JAVA_LONG, 0);
    }
  }

  public static void set(long mask) {
    try (Arena arena = Arena.ofConfined()) {
      SET.check(0, Long.BYTES, arena.allocateFrom(JAVA_LONG, mask).address(), 0);
    }
  }
}
