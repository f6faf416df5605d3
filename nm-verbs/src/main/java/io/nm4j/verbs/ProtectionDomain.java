package io.nm4j.verbs;

import java.lang.foreign.MemorySegment;

/** The resources that may be used together. A key works only on queue pairs of its domain. */
public interface ProtectionDomain extends Resource {
  /**
   * Pins native memory. It must not be confined to a thread, and must outlive the region.
   *
   * @param access {@link Access} bits
   * @throws VerbsException with {@code ENOMEM} past {@link Device#lockedMemoryLimit}
   */
  MemoryRegion register(MemorySegment memory, int access);

  /**
   * Safe for any thread. On RoCE the kernel looks the neighbour up first, which takes a second to
   * fail if the host is absent.
   */
  AddressHandle createAddressHandle(AddressVector destination);

  SharedReceiveQueue createSharedReceiveQueue(int depth, int buffersPerRequest);

  /** Creates a queue pair in the state RESET. */
  QueuePair createQueuePair(QueuePairSpec spec);
}
