package io.nm4j.benchmarks.model;

import java.util.List;

/**
 * A line of the report's table of targets: a limit on the ratio of a contender's median to the best
 * median among some other libraries, in the same row, size and placement. It must hold at every
 * size of the row.
 *
 * @param path the table's first column, such as {@code shm}
 * @param measure its second, in words
 * @param peers if there are none, the limit is on the median itself
 * @param minRounds it is judged only with this many rounds of the contender and of each peer
 */
public record Target(
    String path,
    String measure,
    String row,
    String contender,
    List<String> peers,
    Bound bound,
    double limit,
    int minRounds) {

  /** Whether the limit is an upper or a lower one. */
  public enum Bound {
    AT_MOST,
    AT_LEAST
  }

  public static Target of(
      String path,
      String measure,
      String row,
      String contender,
      List<String> peers,
      Bound bound,
      double limit) {
    return new Target(path, measure, row, contender, peers, bound, limit, 3);
  }

  /** For rows whose rounds take many seconds. */
  public Target judgedFrom(int rounds) {
    return new Target(path, measure, row, contender, peers, bound, limit, rounds);
  }

  public boolean isMetBy(double figure) {
    return bound == Bound.AT_MOST ? figure <= limit : figure >= limit;
  }
}
