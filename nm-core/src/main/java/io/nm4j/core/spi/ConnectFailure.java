package io.nm4j.core.spi;

import java.util.Map;
import java.util.Set;

/**
 * Why a node could not be reached, as data from which a tool can choose its advice. Immutable.
 *
 * @param reasons what happened on each driver; empty for a fixed address
 * @param timedOut whether {@code peer.timeout} ended the attempt
 */
public record ConnectFailure(Set<Cause> causes, Map<String, String> reasons, boolean timedOut) {
  /** What ended one route's attempt. */
  public enum Cause {
    NO_ANSWER,
    WRONG_TOKEN,
    WRONG_SECRET,
    /** A certificate was refused, or only one end uses TLS. */
    TLS,
    TOO_MANY_GATES,
    OTHER
  }

  /** Whether the node answered, and turned this one away. */
  public boolean isRefusal() {
    return causes.contains(Cause.WRONG_TOKEN)
        || causes.contains(Cause.WRONG_SECRET)
        || causes.contains(Cause.TLS)
        || causes.contains(Cause.TOO_MANY_GATES);
  }
}
