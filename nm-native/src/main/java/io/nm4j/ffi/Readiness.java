package io.nm4j.ffi;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;

/** Waits for one descriptor. Failures throw {@link NativeException}. */
final class Readiness {
  static final short POLLIN = 1;

  static final StructLayout POLLFD =
      MemoryLayout.structLayout(
          JAVA_INT.withName("fd"), JAVA_SHORT.withName("events"), JAVA_SHORT.withName("revents"));
  static final StructLayout TIMESPEC =
      MemoryLayout.structLayout(JAVA_LONG.withName("tv_sec"), JAVA_LONG.withName("tv_nsec"));

  private static final long FD = POLLFD.byteOffset(groupElement("fd"));
  private static final long EVENTS = POLLFD.byteOffset(groupElement("events"));
  private static final long SECONDS = TIMESPEC.byteOffset(groupElement("tv_sec"));
  private static final long NANOS = TIMESPEC.byteOffset(groupElement("tv_nsec"));
  private static final long NANOS_PER_SECOND = 1_000_000_000;
  private static final Libc PPOLL = new Libc("ppoll");

  private Readiness() {}

  /**
   * Blocks until the descriptor is readable or hung up, the time is up, or a signal arrives.
   *
   * @param timeoutNanos negative to wait for ever
   */
  static void await(int fd, long timeoutNanos) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment watched = arena.allocate(POLLFD);
      watched.set(JAVA_INT, FD, fd);
      watched.set(JAVA_SHORT, EVENTS, POLLIN);
      MemorySegment timeout = MemorySegment.NULL;
      if (timeoutNanos >= 0) {
        timeout = arena.allocate(TIMESPEC);
        timeout.set(JAVA_LONG, SECONDS, timeoutNanos / NANOS_PER_SECOND);
        timeout.set(JAVA_LONG, NANOS, timeoutNanos % NANOS_PER_SECOND);
      }
      if (PPOLL.call(watched.address(), 1, timeout.address(), 0) < 0
          && Errno.last() != Errno.EINTR) {
        throw PPOLL.failure();
      }
    }
  }
}
