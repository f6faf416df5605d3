package io.nm4j.ranks.launcher;

import java.util.BitSet;
import java.util.StringJoiner;

/** Formats sets of ranks for error messages. */
public final class RankNames {
  private static final int MAX_RUNS = 16;

  private RankNames() {}

  /** Such as {@code rank 2} or {@code ranks 1, 4-7}. A long list is truncated. */
  public static String of(BitSet ranks) {
    var text = new StringJoiner(", ", ranks.cardinality() == 1 ? "rank " : "ranks ", "");
    int first = ranks.nextSetBit(0);
    for (int runs = 0; first >= 0 && runs < MAX_RUNS; runs++) {
      int end = ranks.nextClearBit(first);
      text.add(end - first == 1 ? Integer.toString(first) : first + "-" + (end - 1));
      first = ranks.nextSetBit(end);
    }
    return first < 0
        ? text.toString()
        : text + " and " + ranks.get(first, ranks.length()).cardinality() + " more";
  }
}
