package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Operations on any file descriptor. Failures throw {@link NativeException}. */
public final class Fd {
  /** The result of a read or a write that would have had to wait. */
  public static final int WOULD_BLOCK = -1;

  static final int O_CLOEXEC = 0x80000;
  static final int O_NONBLOCK = 0x800;
  static final int F_SETFD = 2;
  static final int F_GETFL = 3;
  static final int F_SETFL = 4;
  static final int FD_CLOEXEC = 1;

  static final Libc FCNTL = new Libc("fcntl");
  private static final Libc READ = new Libc("read");
  private static final Libc WRITE = new Libc("write");
  private static final Libc CLOSE = new Libc("close");

  private Fd() {}

  /**
   * Reads into any segment.
   *
   * @return the bytes read, 0 at the end of the stream, or {@link #WOULD_BLOCK}
   */
  public static int read(int fd, MemorySegment into) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment staged = arena.allocate(into.byteSize());
      int count = transfer(READ, fd, staged);
      if (count > 0) {
        MemorySegment.copy(staged, 0, into, 0, count);
      }
      return count;
    }
  }

  /**
   * Writes from any segment.
   *
   * @return the bytes written, which may be fewer than given, or {@link #WOULD_BLOCK}
   */
  public static int write(int fd, MemorySegment from) {
    try (Arena arena = Arena.ofConfined()) {
      return transfer(
          WRITE, fd, arena.allocateFrom(JAVA_BYTE, from, JAVA_BYTE, 0, from.byteSize()));
    }
  }

  public static void setNonBlocking(int fd) {
    FCNTL.check(fd, F_SETFL, FCNTL.check(fd, F_GETFL, 0, 0) | O_NONBLOCK, 0);
  }

  public static void setCloseOnExec(int fd) {
    FCNTL.check(fd, F_SETFD, FD_CLOEXEC, 0);
  }

  /** Closes. Linux frees the descriptor even when it reports an error, so only misuse throws. */
  public static void close(int fd) {
    if (CLOSE.call(fd, 0, 0, 0) < 0 && Errno.last() == Errno.EBADF) {
      throw CLOSE.failure();
    }
  }

  private static int transfer(Libc function, int fd, MemorySegment memory) {
    while (true) {
      int count = function.call(fd, memory.address(), memory.byteSize(), 0);
      if (count >= 0) {
        return count;
      } else if (Errno.last() == Errno.EAGAIN) {
        return WOULD_BLOCK;
      } else if (Errno.last() != Errno.EINTR) {
        throw function.failure();
      }
    }
  }
}
