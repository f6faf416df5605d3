package io.nm4j.verbs;

/**
 * A reusable batch of work completions, valid until the next poll into it. Unless the status is
 * {@link Status#SUCCESS}, only the id, status, queue pair and vendor error mean anything.
 */
public interface Completions {
  /** The bytes that precede a datagram in its receive buffer, and count in its length. */
  int GRH_BYTES = 40;

  /** What completed. */
  enum Kind {
    SEND,
    WRITE,
    READ,
    COMPARE_AND_SWAP,
    FETCH_AND_ADD,
    RECEIVE,
    /** A receive consumed by a write with immediate. Its buffers are untouched. */
    RECEIVE_WRITE
  }

  int capacity();

  long id(int index);

  Status status(int index);

  /** The number of the local queue pair. */
  int queuePair(int index);

  int vendorError(int index);

  Kind kind(int index);

  /** The bytes received or read. Undefined for sends and writes. */
  int length(int index);

  boolean hasImmediate(int index);

  int immediate(int index);

  /** Whether a datagram's first {@link #GRH_BYTES} hold its routing header. */
  boolean hasGrh(int index);

  /** The queue pair that sent a datagram. */
  int sourceQueuePair(int index);

  /** The port that sent a datagram, on InfiniBand. */
  int sourceLid(int index);
}
