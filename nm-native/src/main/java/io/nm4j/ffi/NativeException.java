package io.nm4j.ffi;

/** A native call failed, or native code cannot be used here. */
public final class NativeException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int errno;

  /** A failure that has no error number. */
  public NativeException(String message) {
    super(message);
    this.errno = 0;
  }

  /** A failure of {@code call}; the message names it, the error and any known remedy. */
  public NativeException(String call, int errno) {
    super(call + " failed: " + Errno.describe(errno));
    this.errno = errno;
  }

  /** The error number, or 0. */
  public int errno() {
    return errno;
  }

  /** Whether the call is forbidden or absent, as under a seccomp filter or a security module. */
  public boolean isDenied() {
    return errno == Errno.EPERM || errno == Errno.EACCES || errno == Errno.ENOSYS;
  }
}
