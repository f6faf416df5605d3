package io.nm4j.tcp;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nm4j.core.time.Timers;
import io.nm4j.ffi.InetSocket;
import io.nm4j.ffi.InetSocket.SendState;
import io.nm4j.ffi.NioDescriptors;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Fails a link whose data the kernel keeps retransmitting with no progress, as on a path that drops
 * large packets and passes keepalives. A paused peer's kernel acknowledges and closes its window,
 * which causes no retransmission. Only links with unacknowledged data are sampled. Owned by the
 * engine.
 */
final class RetransmitMonitor {
  private static final int TICKS_PER_TIMEOUT = 8;
  private static final int STUCK_SAMPLES = 6;

  /** Linux's least retransmission timeout. Shorter ticks would take one lost packet for a fault. */
  private static final long MIN_TICK_NANOS = MILLISECONDS.toNanos(200);

  private final Timers.Timer ticker;
  private final long tickNanos;
  private final List<Sender> watched = new ArrayList<>();
  private @Nullable SocketTable table;

  RetransmitMonitor(Timers timers, long timeoutNanos) {
    ticker = timers.timer(this::tick);
    tickNanos = Math.max(MIN_TICK_NANOS, timeoutNanos / TICKS_PER_TIMEOUT);
  }

  /** The sending side of one link. */
  final class Sender {
    private final TcpConnection connection;
    private final Runnable onStuck;
    private boolean isWatched;
    private long written;
    private long writtenAtSample;
    private long acknowledged;
    private int stuckSamples;

    Sender(TcpConnection connection, Runnable onStuck) {
      this.connection = connection;
      this.onStuck = onStuck;
    }

    /** Notes bytes that the kernel took. */
    void wrote(int bytes) {
      written += bytes;
      if (!isWatched) {
        watch(this);
      }
    }

    private void update(SendState state) {
      boolean progressed = state.acknowledged() > acknowledged;
      acknowledged = Math.max(acknowledged, state.acknowledged());
      stuckSamples = !state.retrying() ? 0 : progressed ? 1 : stuckSamples + 1;
      isWatched = state.pending() || written != writtenAtSample;
      if (stuckSamples >= STUCK_SAMPLES) {
        isWatched = false;
        onStuck.run();
      }
    }
  }

  /** The longest that data can have been stuck when that is reported. */
  long stuckNanos() {
    return (STUCK_SAMPLES + 1) * tickNanos;
  }

  void close() {
    ticker.cancel();
    watched.clear();
  }

  private void watch(Sender sender) {
    watched.add(sender);
    sender.isWatched = true;
    if (!ticker.isSet()) {
      ticker.setIn(tickNanos);
    }
  }

  private void tick() {
    try {
      if (table == null || table.isDone()) {
        sample();
      }
    } catch (OutOfMemoryError noHeapOrThread) {
      // The next tick tries again.
    }
    for (int i = watched.size() - 1; i >= 0; i--) {
      if (!watched.get(i).isWatched) {
        watched.set(i, watched.getLast());
        watched.removeLast();
      }
    }
    if (!watched.isEmpty()) {
      ticker.setIn(tickNanos);
    }
  }

  /** Asks the kernel directly where it can, and otherwise uses the table read since last time. */
  private void sample() {
    SocketTable last = table;
    table = null;
    Map<SocketTable.Key, Long> wanted = new HashMap<>();
    for (Sender sender : watched) {
      TcpConnection connection = sender.connection;
      if (!connection.channel.isOpen()) {
        sender.isWatched = false;
        continue;
      }
      int fd = connection.descriptor();
      SendState state = fd == NioDescriptors.UNKNOWN ? null : InetSocket.sendState(fd);
      if (state != null) {
        sender.writtenAtSample = sender.written;
        sender.update(state);
        continue;
      }
      SocketTable.Key key = SocketTable.Key.of(connection.channel.socket());
      state = last == null ? null : last.get(key);
      if (state != null) {
        sender.update(state);
      }
      sender.isWatched &= SocketTable.EXISTS;
      if (sender.isWatched) {
        sender.writtenAtSample = sender.written;
        wanted.put(key, sender.written);
      }
    }
    if (!wanted.isEmpty()) {
      table = SocketTable.read(wanted);
    }
  }
}
