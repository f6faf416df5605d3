package io.nm4j.benchmarks.model;

/**
 * How far apart the two cores were during a round, judged by the "floor": the time to pass a cache
 * line between them. Rounds of different placements are never compared.
 */
public enum Placement {
  /** Usually the two hardware threads of one core. */
  SIBLINGS,
  /** The cores share a cache. */
  NEAR,
  /** A cache line crosses a die or a socket. */
  FAR,
  /** No floor was read, because the figure does not depend on a pair of this host's cores. */
  ANY,
  /** The cores moved or were busy, so the round is not used. */
  UNSTEADY;

  /** Siblings have floors of some 20 ns, and near cores of 35 ns or more. */
  private static final double MIN_NEAR_NANOS = 28;

  /** Near floors are some 50 ns and far ones some 200 ns; this is their geometric middle. */
  private static final double MIN_FAR_NANOS = 110;

  /** Above this the two processes did not have a core each. */
  private static final double MAX_FAR_NANOS = 1000;

  private static final double MAX_FLOOR_RATIO = 1.5;

  /** Classifies a round by the floors around it, in nanoseconds; both are 0 if none was read. */
  public static Placement of(double floorBefore, double floorAfter) {
    double least = Math.min(floorBefore, floorAfter);
    double most = Math.max(floorBefore, floorAfter);
    if (most == 0) {
      return ANY;
    }
    return most <= MAX_FLOOR_RATIO * least && of(least) == of(most) ? of(most) : UNSTEADY;
  }

  private static Placement of(double floor) {
    if (floor < MIN_FAR_NANOS) {
      return floor < MIN_NEAR_NANOS ? SIBLINGS : NEAR;
    }
    return floor <= MAX_FAR_NANOS ? FAR : UNSTEADY;
  }
}
