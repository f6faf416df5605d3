package io.nm4j.tcp;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Channels;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkCapabilities;
import java.time.Duration;
import java.util.ArrayList;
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
  private static final int MAX_LINGERING = 1024;

  final DriverHost host;
  final BufferPool buffers;
  final ReadBuffer input;
  final LinkCapabilities capabilities;
  final RetransmitMonitor retransmits;
  final Counter socketFull;

  /** Null unless TLS is on. */
  final @Nullable TlsEngines tls;

  final long timeoutNanos;
  final long keepaliveSilenceNanos;

  /** Outgoing connects that have neither failed nor become a link. */
  final Set<PendingTcpLink> pending = new LinkedHashSet<>();

  /** The link whose listener asked for a pause, and left whole packets in {@link #input}. */
  @Nullable TcpLink paused;

  private final Channels channels;
  private final List<TcpLink> all = new ArrayList<>();
  private final SequencedSet<TcpLink> lingering = new LinkedHashSet<>();
  private @Nullable TcpLink lastActive;
  private int eventsUntilDirectReads;
  private int busyPollsLeft;
  private int polls;
  private TlsChannel.@Nullable Scratch tlsScratch;

  TcpLinkPoller(DriverHost host, Channels channels, long timeoutNanos) {
    this.host = host;
    tls = TlsSettings.isOn(host.settings()) ? new TlsEngines(host.settings()) : null;
    this.channels = channels;
    this.timeoutNanos = timeoutNanos;
    keepaliveSilenceNanos = KeepaliveOptions.within(Duration.ofNanos(timeoutNanos)).silentNanos();
    buffers = new BufferPool(host.timers(), Runtime.getRuntime().maxMemory());
    input = new ReadBuffer(buffers);
    // The last packet of a turn may pass its end, and must still fit the same write.
    int turnBytes = buffers.batchBytes - Framing.MAX_RECORD;
    capabilities = new LinkCapabilities(Link.PACKET_BYTES, turnBytes, false, null, null);
    retransmits = new RetransmitMonitor(host.timers(), timeoutNanos);
    socketFull = host.counters().counter("tcp.socket.full");
  }

  /** The version in this node's hellos. */
  int version() {
    return TcpHello.VERSION | (tls == null ? 0 : TcpHello.TLS);
  }

  TlsChannel.Scratch tlsScratch() {
    if (tlsScratch == null) {
      tlsScratch = new TlsChannel.Scratch();
    }
    return tlsScratch;
  }

  int poll() {
    if (paused != null) {
      return paused.poll();
    }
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

  void add(TcpLink link) {
    link.index = all.size();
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
    TcpLink last = all.removeLast();
    if (last != link) {
      all.set(link.index, last);
      last.index = link.index;
    }
    lingering.remove(link);
    if (paused == link) {
      paused = null;
    }
    if (lastActive == link) {
      lastActive = null;
    }
  }

  boolean settled() {
    return lingering.isEmpty();
  }

  /** Tells every peer that its link has ended. Needs no heap. */
  void hangUp() {
    for (int i = 0; i < all.size(); i++) {
      all.get(i).hangUp();
    }
  }

  void close() {
    List.copyOf(pending).forEach(PendingTcpLink::close);
    List.copyOf(all).forEach(TcpLink::end);
    retransmits.close();
    buffers.close();
    stopBusyPolling();
  }
}
