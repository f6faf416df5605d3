package io.nm4j.softhca;

/** What one process has locked, on one adapter or several. Guarded by the adapter's monitor. */
final class LockedMemory {
  private final long limit;
  private long bytes;

  LockedMemory(long limit) {
    this.limit = limit;
  }

  long limit() {
    return limit;
  }

  long bytes() {
    return bytes;
  }

  boolean tryLock(long more) {
    boolean fits = more <= limit - bytes;
    bytes += fits ? more : 0;
    return fits;
  }

  void unlock(long fewer) {
    bytes -= fewer;
  }
}
