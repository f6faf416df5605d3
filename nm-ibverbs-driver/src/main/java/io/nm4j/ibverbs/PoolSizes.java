package io.nm4j.ibverbs;

import io.nm4j.core.driver.Link;
import io.nm4j.core.setting.Settings;
import io.nm4j.udconnect.datagram.UdEndpoint;
import io.nm4j.verbs.DeviceLimits;

/**
 * The sizes of one context's pools and queues.
 *
 * <p>The completion queue has an entry for everything that can complete at once, which after a
 * failure includes unsignalled sends: every receive, every datagram, {@link
 * SendQueue#RESERVED_CQ_ENTRIES} for each connection, and spare entries for busy connections.
 */
record PoolSizes(
    int receives, int sends, int datagrams, int sendDepth, int peers, int spareCompletions) {
  static final long MIN_MEMORY = 128 << 10;

  private static final int MAX_DATAGRAMS = 128;
  private static final int MAX_SPARE_COMPLETIONS = 1024;

  static PoolSizes of(DeviceLimits limits, Settings settings, long memory) {
    int entries = limits.completionQueueEntries();
    long datagramsThatFit = memory / 16 / UdEndpoint.poolBytes(1);
    int datagrams =
        Math.clamp(
            Math.min(datagramsThatFit, entries / 16),
            1,
            Math.min(MAX_DATAGRAMS, limits.queueDepth()));
    int packets = (int) ((memory - UdEndpoint.poolBytes(datagrams)) / Link.PACKET_BYTES);
    int sends = packets * 2 / 5;
    int receives = Math.min(packets - sends, Math.max(1, entries / 4));
    if (limits.sharedReceiveQueues() > 0) {
      receives = Math.min(receives, limits.sharedReceiveQueueDepth());
    }
    int left = Math.max(0, entries - receives - 2 * datagrams);
    int spare = Math.min(MAX_SPARE_COMPLETIONS, left / 4);
    int peers = Math.min(limits.queuePairs() - 1, (left - spare) / SendQueue.RESERVED_CQ_ENTRIES);
    return new PoolSizes(
        receives,
        sends,
        datagrams,
        Math.min(settings.get(IbverbsSettings.SEND_DEPTH), limits.queueDepth()),
        Math.min(settings.get(IbverbsSettings.PEERS), peers),
        spare);
  }

  int completions() {
    return receives + 2 * datagrams + peers * SendQueue.RESERVED_CQ_ENTRIES + spareCompletions;
  }

  long registeredBytes() {
    return (long) (receives + sends) * Link.PACKET_BYTES + UdEndpoint.poolBytes(datagrams);
  }
}
