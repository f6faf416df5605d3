package io.nm4j.core.wire;

import java.util.Arrays;

/**
 * An addition to wire version 1. A gate uses one only if both ends have announced it in their
 * HELLO, which both proofs cover.
 */
public enum Feature {
  /** The receiver changes a gate's budget with BUDGET frames. */
  VARIABLE_BUDGET(0),

  /** Several offers may be open on one tag, and chunks may follow an offer before a PULL. */
  PIPELINED_RENDEZVOUS(1),

  /** PING is answered with a PONG in every interval that it names. */
  HEARTBEAT(2),

  /** A connection can end with an error. */
  CONNECTION_ABORT(3),
  /** Packets are numbered, and further links may join the gate. */
  RAILS(4),

  /** A service can ask its callers to move, and can say that it denies one. */
  SERVICE_NOTICES(5);

  /** The bits of all the features of this release. */
  public static final int ALL =
      Arrays.stream(values()).mapToInt(feature -> feature.bit).reduce(0, (a, b) -> a | b);

  private final int bit;

  Feature(int position) {
    bit = 1 << position;
  }

  public boolean isIn(int bits) {
    return (bits & bit) != 0;
  }
}
