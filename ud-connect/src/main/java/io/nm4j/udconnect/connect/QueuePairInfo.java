package io.nm4j.udconnect.connect;

/**
 * What a peer needs to know to connect to one of our queue pairs.
 *
 * @param firstPsn the sequence number that this end expects first. The receiver chooses it, so a
 *     replay of an old request and its packets cannot feed a new queue pair of the same number.
 * @param readsServed how many reads and atomic operations this end serves at once
 */
public record QueuePairInfo(int queuePair, int firstPsn, int readsServed) {
  static final QueuePairInfo NONE = new QueuePairInfo(0, 0, 0);
}
