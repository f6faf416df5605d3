package io.nm4j.ffi;

import java.util.Arrays;

/** Operations on any file descriptor. Failures throw {@link NativeException}. */
public final class Fd {
  /** The result of a read or a write that would have had to wait. */
  public static final int WOULD_BLOCK = -1;

  static final int O_CLOEXEC = 0x80000;
  static final int O_NONBLOCK = 0x800;

  static final int F_SETFD = 2;
  static final int FD_CLOEXEC = 1;
  static final int F_GETFL = 3;
  static final int F_SETFL = 4;

  static final Libc FCNTL = new Libc("fcntl");

  static final Libc EVENTFD = new Libc("eventfd");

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

  static void setCloseOnExec(int fd) {
    FCNTL.check(fd, F_SETFD, FD_CLOEXEC, 0);
  }

  /** The numbers that the next descriptors would get, or fewer if the process is short of them. */
  static int[] lowestFree(int count) {
    int[] numbers = new int[count];
    int opened = 0;
    while (opened < count && (numbers[opened] = EVENTFD.call(0, O_CLOEXEC, 0, 0)) >= 0) {
      opened++;
    }
    for (int i = 0; i < opened; i++) {
      close(numbers[i]);
    }
    return Arrays.copyOf(numbers, opened);
  }
}
