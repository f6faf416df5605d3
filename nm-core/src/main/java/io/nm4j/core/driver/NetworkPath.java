package io.nm4j.core.driver;

/**
 * The two ports or interfaces that a link joins, by their addresses. Two drivers that use one
 * interface give it the same text. Immutable.
 */
public record NetworkPath(String local, String remote) {
  /** A path through this host's kernel, which uses no interface. */
  public static final NetworkPath LOOPBACK = new NetworkPath("loopback", "loopback");

  /** Whether the two share an end, so that using both adds little bandwidth and no safety. */
  public boolean overlaps(NetworkPath other) {
    return local.equals(other.local)
        || remote.equals(other.remote)
        || equals(LOOPBACK)
        || other.equals(LOOPBACK);
  }
}
