package io.nm4j.verbs;

/**
 * What a device can do. The inline size is not here, as the verbs have no query for it: creating a
 * queue pair fails if it asks for too much.
 *
 * @param queueDepth the most requests in one send or receive queue
 * @param buffersPerRequest the longest scatter/gather list
 * @param sharedReceiveQueues 0 if the device has none
 * @param readsServed the upper bound of {@link Attribute#MAX_DEST_RD_ATOMIC}
 * @param readsIssued the upper bound of {@link Attribute#MAX_QP_RD_ATOMIC}
 */
public record DeviceLimits(
    int ports,
    int queuePairs,
    int queueDepth,
    int buffersPerRequest,
    int completionQueueEntries,
    int sharedReceiveQueues,
    int sharedReceiveQueueDepth,
    long regionBytes,
    int readsServed,
    int readsIssued,
    Atomics atomics,
    int multicastGroups) {

  /** What an atomic operation is atomic against. In the order of {@code ibv_atomic_cap}. */
  public enum Atomics {
    /** The device has no atomic operations. */
    NONE,
    /** Other atomic operations through this device, but not the processor's. */
    DEVICE,
    /** The processor and other devices too. */
    GLOBAL
  }
}
