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
 *
 * <p>A device locks its queues too. Under a low locked-memory limit they are made shorter, so that
 * there is room for more connections.
 *
 * @param maxReceives what the receive pool may grow to
 */
record PoolSizes(
    int receives,
    int maxReceives,
    int sends,
    int datagrams,
    int sendDepth,
    int peers,
    int spareCompletions) {
  static final long MIN_MEMORY = 128 << 10;

  private static final int MAX_DATAGRAMS = 128;
  private static final int MAX_SPARE_COMPLETIONS = 1024;

  /** What a 400 Gb/s link delivers in 1.3 ms. */
  private static final int MAX_RECEIVES = 4096;

  // What mlx5 locks for each entry. No verb reports it, and other devices lock less.
  private static final int SEND_ENTRY_BYTES = 512;
  private static final int COMPLETION_ENTRY_BYTES = 64;

  private static final int MIN_COMPLETIONS = 256;
  private static final int MIN_DEFAULT_DEPTH = 16;

  /** Send queues are shortened until this many fit half of the limit. */
  private static final int PLANNED_PEERS = 512;

  static PoolSizes of(
      DeviceLimits limits, Settings settings, long memory, long lockLimit, int ports) {
    // All completion queues take a sixteenth of the limit. A device rounds one more than is asked
    // for up to a power of two.
    long affordable =
        Long.highestOneBit(
                Math.max(MIN_COMPLETIONS, lockLimit / 16 / ports / COMPLETION_ENTRY_BYTES))
            - 1;
    int entries = (int) Math.min(limits.completionQueueEntries(), affordable);
    long datagramsThatFit = memory / 16 / UdEndpoint.poolBytes(1);
    int datagrams =
        Math.clamp(
            Math.min(datagramsThatFit, entries / 16),
            1,
            Math.min(MAX_DATAGRAMS, limits.queueDepth()));
    int packets = (int) ((memory - UdEndpoint.poolBytes(datagrams)) / Link.PACKET_BYTES);
    int sends = packets * 2 / 5;
    int mostReceives = Math.max(1, entries / 4);
    if (limits.sharedReceiveQueues() > 0) {
      mostReceives = Math.min(mostReceives, limits.sharedReceiveQueueDepth());
    }
    int receives = Math.min(packets - sends, mostReceives);
    long growth =
        settings.has(IbverbsSettings.MEMORY)
            ? 0
            : Math.max(0, lockLimit / 4 / ports - memory) / Link.PACKET_BYTES;
    int maxReceives =
        Math.max(receives, (int) Math.min(receives + growth, Math.min(MAX_RECEIVES, mostReceives)));
    int left = Math.max(0, entries - maxReceives - 2 * datagrams);
    int spare = Math.min(MAX_SPARE_COMPLETIONS, left / 4);
    int peers = Math.min(limits.queuePairs() - 1, (left - spare) / SendQueue.RESERVED_CQ_ENTRIES);
    return new PoolSizes(
        receives,
        maxReceives,
        sends,
        datagrams,
        Math.min(sendDepth(settings, lockLimit), limits.queueDepth()),
        Math.min(settings.get(IbverbsSettings.PEERS), peers),
        spare);
  }

  int completions() {
    return maxReceives + 2 * datagrams + peers * SendQueue.RESERVED_CQ_ENTRIES + spareCompletions;
  }

  private static int sendDepth(Settings settings, long lockLimit) {
    int wanted = settings.get(IbverbsSettings.SEND_DEPTH);
    long affordable = Long.highestOneBit(lockLimit / 2 / PLANNED_PEERS / SEND_ENTRY_BYTES);
    return settings.has(IbverbsSettings.SEND_DEPTH)
        ? wanted
        : Math.clamp(affordable, MIN_DEFAULT_DEPTH, wanted);
  }
}
