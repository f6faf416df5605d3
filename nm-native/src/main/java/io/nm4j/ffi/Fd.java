package io.nm4j.ffi;

/** Operations on any file descriptor. Failures throw {@link NativeException}. */
public final class Fd {
  /** The result of a read or a write that would have had to wait. */
  public static final int WOULD_BLOCK = -1;

  static final int O_CLOEXEC = 0x80000;
  static final int O_NONBLOCK = 0x800;

  static final int F_GETFL = 3;
  static final int F_SETFL = 4;

  static final Libc FCNTL = new Libc("fcntl");

  private static final Libc CLOSE = new Libc("close");

  private Fd() {}

  public static void setNonBlocking(int fd) {
    FCNTL.check(fd, F_SETFL, FCNTL.check(fd, F_GETFL, 0, 0) | O_NONBLOCK, 0);
  }

  /** Closes. Linux frees the descriptor even when it reports an error, so only misuse throws. */
  public static void close(int fd) {
    if (CLOSE.call(fd, 0, 0, 0) < 0 && Errno.last() == Errno.EBADF) {
      throw CLOSE.failure();
    }
  }
}
