package io.nm4j.integration.contract;

/** Fills the heap of a child JVM. For one thread. */
public final class Ballast {
  private static Object[] chain;

  private Ballast() {}

  /** Takes all the heap that is free, until {@link #release}. */
  public static void fill() {
    for (int size = 1 << 16; size > 0; size /= 4) {
      try {
        while (true) {
          Object[] link = new Object[size];
          link[0] = chain;
          chain = link;
        }
      } catch (OutOfMemoryError full) {
        // Smaller pieces may still fit.
      }
    }
  }

  public static void release() {
    chain = null;
  }
}
