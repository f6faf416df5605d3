package io.nm4j.verbs;

/** A verb was refused. The message says which, on what device, and why. */
public final class VerbsException extends RuntimeException {
  public static final int EPERM = 1;
  public static final int EIO = 5;
  public static final int ENOMEM = 12;
  public static final int EBUSY = 16;
  public static final int ENODEV = 19;
  public static final int EINVAL = 22;
  public static final int EOPNOTSUPP = 95;

  private static final long serialVersionUID = 1;

  private final int errno;
  private final int accepted;

  public VerbsException(int errno, String message) {
    this(errno, message, 0);
  }

  public VerbsException(int errno, String message, int accepted) {
    super(message);
    this.errno = errno;
    this.accepted = accepted;
  }

  /** The Linux error number. */
  public int errno() {
    return errno;
  }

  /** How many requests of a list were posted before the one that was refused. */
  public int accepted() {
    return accepted;
  }
}
