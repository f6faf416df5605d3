package io.nm4j.softhca;

/**
 * What control calls and queues cost on one kind of device. Immutable.
 *
 * @param createNanos the firmware's time to create or destroy a queue pair
 * @param modifyNanos its time for one change of a queue pair's state
 * @param unresolvedNanos how long the kernel looks for a RoCE neighbour that is absent; 0 if it
 *     never looks
 * @param sendEntryBytes locked memory for each entry of a send queue
 */
record Costs(
    long createNanos,
    long modifyNanos,
    long unresolvedNanos,
    int sendEntryBytes,
    int receiveEntryBytes,
    int completionEntryBytes) {
  static final Costs NONE = new Costs(0, 0, 0, 0, 0, 0);

  /** 1.4 ms for a connection, which is about what has been published for a ConnectX-4. */
  static final Costs CONNECTX = new Costs(410_000, 330_000, 1_000_000_000, 512, 32, 64);

  /** The locked memory of a queue: a power of two, and at least a page. */
  static long queueBytes(int entries, int entryBytes) {
    long bytes = (long) entries * entryBytes;
    return bytes == 0 ? 0 : Math.max(KeyTable.PAGE, Long.highestOneBit(2 * bytes - 1));
  }
}
