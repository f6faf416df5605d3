package io.nm4j.benchmarks.model;

import java.util.List;

/**
 * A line of the report's table of targets: a limit on the ratio of a contender's median to the best
 * median among some other libraries, in the same row, size and placement.
 *
 * @param path the table's first column, such as {@code shm}
 * @param measure its second, in words
 * @param peers if there are none, the limit is on the median itself
 * @param placements where the limit applies; the ratio is shown for the others too
 */
public record Target(
    String path,
    String measure,
    String row,
    long size,
    String contender,
    List<String> peers,
    Bound bound,
    double limit,
    List<Placement> placements) {

  /** Whether the limit is an upper or a lower one. */
  public enum Bound {
    AT_MOST,
    AT_LEAST
  }

  /** A target that applies in every placement. */
  public static Target of(
      String path,
      String measure,
      String row,
      long size,
      String contender,
      List<String> peers,
      Bound bound,
      double limit) {
    var everywhere = List.of(Placement.values());
    return new Target(path, measure, row, size, contender, peers, bound, limit, everywhere);
  }

  public Target onlyWhen(Placement placement) {
    return new Target(path, measure, row, size, contender, peers, bound, limit, List.of(placement));
  }

  public boolean isMetBy(double figure) {
    return bound == Bound.AT_MOST ? figure <= limit : figure >= limit;
  }
}
