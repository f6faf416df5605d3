package io.nm4j.core.collection;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Allocates for an engine that must outlast a shortage of heap. Safe for any thread. */
public final class Heap {
  private static final long RETRY_DELAY = 20_000_000;
  private static final long PATIENCE = 5_000_000_000L;

  /** Large enough that freeing it frees a whole region of the collector's. */
  private static final int RESERVE_BYTES =
      Math.clamp(Runtime.getRuntime().maxMemory() / 2048, 1 << 20, 32 << 20) * 3 / 4;

  private static final AtomicReferenceArray<byte @Nullable []> RESERVES =
      new AtomicReferenceArray<>(2);

  private Heap() {}

  /** A new array. If the heap is full, this waits a few seconds for room before it throws. */
  public static byte[] newBytes(int length) {
    try {
      return new byte[length];
    } catch (OutOfMemoryError full) {
      return awaitRoom(length);
    }
  }

  /**
   * Sets some heap aside, once for the process, for the signals of an engine that has failed. It
   * has two parts, since the first subscribers to be told, or their loggers, may use all of one.
   */
  public static void keepReserve() {
    for (int part = 0; part < RESERVES.length(); part++) {
      if (RESERVES.get(part) == null) {
        RESERVES.set(part, new byte[RESERVE_BYTES]);
      }
    }
  }

  /** Frees the next part of the reserve. */
  public static void freeReserve() {
    RESERVES.set(RESERVES.get(0) != null ? 0 : 1, null);
  }

  /** Waits a moment for the heap to have room, and returns false once that has taken too long. */
  public static boolean pause(long since) {
    LockSupport.parkNanos(RETRY_DELAY);
    return System.nanoTime() - since < PATIENCE;
  }

  private static byte[] awaitRoom(int length) {
    for (long since = System.nanoTime(); pause(since); ) {
      try {
        return new byte[length];
      } catch (OutOfMemoryError stillFull) {
        // Try again.
      }
    }
    return new byte[length];
  }
}
