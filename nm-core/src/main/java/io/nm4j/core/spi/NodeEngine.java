package io.nm4j.core.spi;

import java.time.Duration;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/** One node's engine. Safe for any thread, except where a method says otherwise. */
public interface NodeEngine {
  EngineExecutor executor();

  /** Lets a thread that is about to block drive the engine meanwhile. */
  CallerProgress callerProgress();

  /** Selects, from any gate, the tags that equal {@code tag} in the bits of {@code mask}. */
  Selector select(int space, long tag, long mask);

  /** Sets the rules of a range of tag spaces, on every gate. Ranges must not overlap. */
  void setPolicy(int firstSpace, int lastSpace, TagSpacePolicy policy);

  /** Drops the queued messages whose tags have become obsolete. In the loop, not in a callback. */
  void dropObsolete();

  /**
   * A rank's URL. In a job of at most {@code limit} ranks it holds what lets the others {@link
   * #preconnect}. In the loop.
   */
  String rankUrl(int rank, int size, int limit, IntPredicate onThisHost);

  /** Prepares a link to another rank, which must do the same before either dials. In the loop. */
  void preconnect(int peerRank, String rankUrl);

  /** Says that the host has more ranks than cores, so that polling would starve the others. */
  void oversubscribed();

  /** Sets what describes the job that this node is a rank of. It is called in the loop. */
  void describeJobBy(Supplier<JobStatus> source);

  /** Whether a test steps it in virtual time, so that a thread which waited for it would hang. */
  boolean isStepped();

  /** The {@code peer.timeout} setting. */
  Duration peerTimeout();
}
