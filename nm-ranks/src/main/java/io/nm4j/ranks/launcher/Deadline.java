package io.nm4j.ranks.launcher;

import io.nm4j.bridge.NodeAccess;
import java.io.IOException;
import java.time.Duration;

/** The end of a wait for the launcher. Immutable. */
record Deadline(Duration length, long start) {
  Deadline(Duration length) {
    this(length, System.nanoTime());
  }

  /** The same length of time, from now. */
  Deadline renewed() {
    return new Deadline(length);
  }

  /** Milliseconds until the end; 0 once it has passed. */
  int millisLeft() {
    long nanos = length.toNanos() - (System.nanoTime() - start);
    return Math.clamp(Math.ceilDiv(nanos, 1_000_000), 0, Integer.MAX_VALUE);
  }

  /** The error for something that did not happen in time, such as "rank 2 did not join". */
  IOException timeoutError(String what) {
    return new IOException(
        "%s within %s; if the job is just slow to start, raise join.timeout (NM4J_JOIN_TIMEOUT)"
            .formatted(what, NodeAccess.format(length)));
  }
}
