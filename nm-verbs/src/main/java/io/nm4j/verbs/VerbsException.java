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
  public static final int ETIMEDOUT = 110;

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

  /** A registration that would pass the locked-memory limit. */
  public static VerbsException lockedMemory(String device, long bytes, long limit) {
    return new VerbsException(
        ENOMEM,
        "cannot register %d KiB on %s: the locked-memory limit is %d KiB in all;"
                .formatted(Math.ceilDiv(bytes, 1024), device, limit / 1024)
            + " raise it with \"ulimit -l\" or \"docker run --ulimit memlock=-1\"");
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
