package io.nm4j.verbs;

/**
 * A reusable list of send requests, posted with one call. {@link #add} starts a request and the
 * other calls fill in the newest one:
 *
 * {@snippet :
 * sends.add(Opcode.WRITE, id, SendList.SIGNALLED).buffer(from, length, lkey).remote(to, rkey);
 * queuePair.post(sends);
 * }
 *
 * <p>Exceeding its capacity throws {@link IndexOutOfBoundsException}.
 */
public interface SendList {
  /** Waits for earlier reads and atomic operations. */
  int FENCE = 1;

  /** Reports success too. Polling that completion frees this slot and all earlier ones. */
  int SIGNALLED = 2;

  int SOLICITED = 4;

  /** Copies the buffers during the post. They need no registration, and keys are ignored. */
  int INLINE = 8;

  /** Starts a request with no buffer, which is a message of no bytes. */
  SendList add(Opcode opcode, long id, int flags);

  /** Appends a buffer, which the device borrows until the request is known to be complete. */
  SendList buffer(long address, int length, int localKey);

  /** Sets further flags, say to signal the last request of a batch. */
  SendList flag(int flags);

  SendList immediate(int value);

  /** The peer's memory, for a write, a read or an atomic operation. */
  SendList remote(long address, int remoteKey);

  /**
   * The operands of an atomic operation on 8 aligned bytes. The old value is stored in the buffer.
   *
   * @param operand the value to add, or to compare with
   * @param swap the value to store if they are equal; ignored by an addition
   */
  SendList operands(long operand, long swap);

  /** The destination of a datagram. */
  SendList to(AddressHandle port, int queuePair, int queueKey);

  /** The number of requests. */
  int size();

  int capacity();

  void clear();
}
