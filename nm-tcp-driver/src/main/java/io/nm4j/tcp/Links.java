package io.nm4j.tcp;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Channels;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A driver's links, the buffers that they share, and how eagerly they are polled. Every look at a
 * socket is a system call, so quiet links are left to the engine's occasional one. After traffic
 * each poll asks the selector; or, while one link has all the traffic, just reads that link, which
 * saves a call for each packet. Owned by the engine.
 */
final class Links {
  private static final int EAGER_POLLS = 1024;
  private static final int TOUCHES_TO_BE_ALONE = 16;
  private static final int POLLS_PER_SELECTION = 64;
  private static final int SPARE_BUFFERS = 8;
  private static final int MAX_LINGERING = 1024;

  final ReadBuffer input = new ReadBuffer();
  final Counter socketFull;
  final long timeoutNanos;

  private final Channels channels;
  private final Set<TcpLink> all = new LinkedHashSet<>();
  private final SequencedSet<TcpLink> lingering = new LinkedHashSet<>();
  private final Deque<WriteBuffer> spare = new ArrayDeque<>();
  private @Nullable TcpLink latest;
  private int touchesUntilAlone;
  private int eagerPolls;
  private int polls;

  Links(Channels channels, Counters counters, long timeoutNanos) {
    this.channels = channels;
    this.timeoutNanos = timeoutNanos;
    socketFull = counters.counter("tcp.socket.full");
  }

  int poll() {
    if (eagerPolls == 0) {
      return 0;
    }
    eagerPolls--;
    if (latest != null && touchesUntilAlone == 0 && ++polls % POLLS_PER_SELECTION != 0) {
      return latest.poll();
    }
    return channels.poll();
  }

  /** Makes no more system calls until there is traffic again. */
  void rest() {
    eagerPolls = 0;
  }

  /** Notes traffic on a link. */
  void touch(TcpLink link) {
    eagerPolls = EAGER_POLLS;
    if (link != latest) {
      latest = link;
      touchesUntilAlone = TOUCHES_TO_BE_ALONE;
    } else if (touchesUntilAlone > 0) {
      touchesUntilAlone--;
    }
  }

  /** An empty buffer, or null if there is no memory for one. */
  @Nullable WriteBuffer takeBuffer() {
    try {
      return spare.isEmpty() ? new WriteBuffer() : spare.pop();
    } catch (OutOfMemoryError directMemoryLimit) {
      return null;
    }
  }

  void giveBack(WriteBuffer buffer) {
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
    eagerPolls = EAGER_POLLS;
  }

  void remove(TcpLink link) {
    all.remove(link);
    lingering.remove(link);
    if (latest == link) {
      latest = null;
    }
  }

  boolean settled() {
    return lingering.isEmpty();
  }

  void close() {
    List.copyOf(all).forEach(TcpLink::end);
    rest();
  }
}
