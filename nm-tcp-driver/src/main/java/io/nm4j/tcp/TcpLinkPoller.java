package io.nm4j.tcp;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Channels;
import io.nm4j.core.driver.DriverHost;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Polls a driver's links, and holds the buffers that they share. Owned by the engine.
 *
 * <p>Polling a socket is a system call, so idle links rely on the engine's periodic poll of its
 * descriptors. After traffic, each cycle polls the selector. While one link has all the traffic,
 * the cycle reads that link directly, which saves a call for each packet.
 */
final class TcpLinkPoller {
  private static final int BUSY_POLLS = 1024;
  private static final int EVENTS_BEFORE_DIRECT_READS = 16;
  private static final int POLLS_PER_SELECT = 64;
  private static final int SPARE_BUFFERS = 8;
  private static final int MAX_LINGERING = 1024;

  final DriverHost host;
  final ReadBuffer input = new ReadBuffer();
  final Counter socketFull;
  final long timeoutNanos;

  /** Outgoing connects that have neither failed nor become a link. */
  final Set<PendingTcpLink> pending = new LinkedHashSet<>();

  private final Channels channels;
  private final Set<TcpLink> all = new LinkedHashSet<>();
  private final SequencedSet<TcpLink> lingering = new LinkedHashSet<>();
  private final Deque<WriteBuffer> spare = new ArrayDeque<>();
  private @Nullable TcpLink lastActive;
  private int eventsUntilDirectReads;
  private int busyPollsLeft;
  private int polls;

  TcpLinkPoller(DriverHost host, Channels channels, long timeoutNanos) {
    this.host = host;
    this.channels = channels;
    this.timeoutNanos = timeoutNanos;
    socketFull = host.counters().counter("tcp.socket.full");
  }

  int poll() {
    if (busyPollsLeft == 0) {
      return 0;
    }
    busyPollsLeft--;
    if (lastActive != null && eventsUntilDirectReads == 0 && ++polls % POLLS_PER_SELECT != 0) {
      return lastActive.poll();
    }
    return channels.poll();
  }

  /** Makes no more system calls until there is traffic again. */
  void stopBusyPolling() {
    busyPollsLeft = 0;
  }

  /** Notes traffic on a link. */
  void markActive(TcpLink link) {
    busyPollsLeft = BUSY_POLLS;
    if (link != lastActive) {
      lastActive = link;
      eventsUntilDirectReads = EVENTS_BEFORE_DIRECT_READS;
    } else if (eventsUntilDirectReads > 0) {
      eventsUntilDirectReads--;
    }
  }

  /** An empty buffer, or null if there is no memory for one. */
  @Nullable WriteBuffer acquireBuffer() {
    try {
      return spare.isEmpty() ? new WriteBuffer() : spare.pop();
    } catch (OutOfMemoryError directMemoryLimit) {
      return null;
    }
  }

  void releaseBuffer(WriteBuffer buffer) {
    if (spare.size() < SPARE_BUFFERS) {
      buffer.clear();
      spare.push(buffer);
    }
  }

  void add(TcpLink link) {
    all.add(link);
  }

  void linger(TcpLink link) {
    if (lingering.size() == MAX_LINGERING) {
      lingering.getFirst().end();
    }
    lingering.add(link);
    busyPollsLeft = BUSY_POLLS;
  }

  void remove(TcpLink link) {
    all.remove(link);
    lingering.remove(link);
    if (lastActive == link) {
      lastActive = null;
    }
  }

  boolean settled() {
    return lingering.isEmpty();
  }

  void close() {
    List.copyOf(pending).forEach(PendingTcpLink::close);
    List.copyOf(all).forEach(TcpLink::end);
    stopBusyPolling();
  }
}
