package io.nm4j.udconnect.connect;

/**
 * What a peer needs to know to join one of our queue pairs.
 *
 * @param firstPsn the sequence number that this end expects first. The receiver chooses it, so a
 *     replay of an old request and its packets cannot feed a new queue pair of the same number.
 * @param readsServed how many reads and atomic operations this end serves at once
 */
public record Terms(int queuePair, int firstPsn, int readsServed) {
  static final Terms NONE = new Terms(0, 0, 0);
}
