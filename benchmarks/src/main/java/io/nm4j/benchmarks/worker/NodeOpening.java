package io.nm4j.benchmarks.worker;

import io.nm4j.Node;
import java.util.Arrays;

/** Prints the milliseconds for this JVM's first {@code Node.open()}, and for a later one. */
public final class NodeOpening {
  private static final int LATER = 21;

  private NodeOpening() {}

  public static void main(String[] arguments) {
    double first = millisToOpen();
    double[] later = new double[LATER];
    Arrays.setAll(later, _ -> millisToOpen());
    Arrays.sort(later);
    System.out.println(first + " " + later[LATER / 2]);
  }

  private static double millisToOpen() {
    long start = System.nanoTime();
    try (var _ = Node.open()) {
      return (System.nanoTime() - start) / 1e6;
    }
  }
}
