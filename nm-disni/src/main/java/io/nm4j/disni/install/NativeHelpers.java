package io.nm4j.disni.install;

import io.nm4j.ffi.Affinity;
import io.nm4j.ffi.NativeException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** The bodies of the replacement classes' methods, under DiSNI's names. Safe for any thread. */
final class NativeHelpers {
  private NativeHelpers() {}

  /** The address of index 0, wherever the position is. */
  static long getAddress(ByteBuffer buffer) {
    if (!buffer.isDirect()) {
      throw new IllegalArgumentException(
          "a heap buffer has no address; use ByteBuffer.allocateDirect");
    }
    return MemorySegment.ofBuffer(buffer).address() - buffer.position();
  }

  static long getAffinity() {
    return Affinity.get();
  }

  /** DiSNI's threads call this first and an exception would end them, so a failure is logged. */
  static void setAffinity(long mask) {
    try {
      if (mask != 0) {
        Affinity.set(mask);
      }
    } catch (NativeException e) {
      System.getLogger("io.nm4j.disni")
          .log(
              System.Logger.Level.WARNING,
              "cannot pin %s to processors 0x%x: %s"
                  .formatted(Thread.currentThread().getName(), mask, e.getMessage()));
    }
  }
}
