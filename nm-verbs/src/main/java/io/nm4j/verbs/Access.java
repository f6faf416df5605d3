package io.nm4j.verbs;

/** The bits of {@code ibv_access_flags}. Remote access needs them on the region and the QP. */
public final class Access {
  /** The device may only read the region, and only for local requests. */
  public static final int LOCAL_READ = 0;

  public static final int LOCAL_WRITE = 1;

  /** On a region, needs {@link #LOCAL_WRITE} too. */
  public static final int REMOTE_WRITE = 2;

  public static final int REMOTE_READ = 4;

  /** On a region, needs {@link #LOCAL_WRITE} too. */
  public static final int REMOTE_ATOMIC = 8;

  /**
   * On a region: lets the device's writes reach memory in any order, though all before their
   * completion. A device that cannot do so ignores it.
   */
  public static final int RELAXED_ORDERING = 1 << 20;

  public static final int ALL = LOCAL_WRITE | REMOTE_WRITE | REMOTE_READ | REMOTE_ATOMIC;

  private Access() {}
}
