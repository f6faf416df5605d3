package io.nm4j.ranks;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Node;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.Engine;
import io.nm4j.core.Platform;
import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.Route;
import io.nm4j.core.setting.Settings;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;

/**
 * Nodes with no threads, in virtual time, on links that delay each packet at random and hold only a
 * few. A seed decides everything. One thread.
 */
final class SimulatedNetwork implements Descriptors {
  /** Far more than any run needs, so reaching it means that something spins. */
  private static final int MOST_ROUNDS = 1_000_000;

  private final List<Host> hosts = new ArrayList<>();
  private final Arena arena = Arena.ofAuto();
  private final MemorySegment arriving = arena.allocate(Link.PACKET_BYTES, Long.BYTES);
  private final SplittableRandom random;
  private long now;
  private int rounds;

  SimulatedNetwork(SplittableRandom random) {
    this.random = random;
  }

  Node open(Map<String, String> settings) {
    return NodeAccess.get()
        .openThreadless(
            new Settings(settings),
            new Platform(() -> now, random.split(), this),
            engine -> {
              hosts.add(new Host(engine, hosts.size()));
              engine.add(hosts.getLast());
            });
  }

  /** Ends the process of the node that was opened nth. Some packets that it sent never arrive. */
  void kill(int node) {
    Host host = hosts.get(node);
    host.close();
    for (End end : host.ends) {
      while (!end.peer.inbound.isEmpty() && random.nextBoolean()) {
        end.peer.inbound.removeLast();
      }
    }
  }

  /** Runs the nodes for a time. */
  void run(Duration time) {
    runUntil(time, () -> false);
  }

  /** Runs them until a condition holds, which it must within a minute. */
  void await(BooleanSupplier condition) {
    runUntil(Duration.ofMinutes(1), condition);
    assertThat(condition.getAsBoolean()).as("the condition, after a minute").isTrue();
  }

  private void runUntil(Duration time, BooleanSupplier condition) {
    long end = now + time.toNanos();
    while (now < end && !condition.getAsBoolean()) {
      if (++rounds > MOST_ROUNDS) {
        throw new AssertionError("the nodes never come to rest");
      }
      int work = 0;
      long next = end;
      for (Host host : hosts) {
        work += host.closed ? 0 : host.engine.loop().step();
      }
      for (Host host : hosts) {
        next = host.closed ? next : Math.min(next, host.nextEvent());
      }
      now = work > 0 ? now + 1_000 : Math.max(now + 1, next);
    }
  }

  @Override
  public void watch(int fd, Runnable onReadable) {
    throw new AssertionError("a simulated link has no descriptor");
  }

  @Override
  public void unwatch(int fd) {}

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Packet(long arrival, byte[] bytes) {}

  private final class Host implements Driver {
    final Engine engine;
    final List<End> ends = new ArrayList<>();
    boolean closed;

    private final int number;

    Host(Engine engine, int number) {
      this.engine = engine;
      this.number = number;
    }

    long nextEvent() {
      long next = engine.loop().arm() ? engine.loop().timers().earliest() : now;
      for (End end : ends) {
        next = end.closed || end.inbound.isEmpty() ? next : Math.min(next, end.nextArrival());
      }
      return next;
    }

    @Override
    public String name() {
      return "simulated";
    }

    @Override
    public byte[] address() {
      return new byte[] {(byte) number};
    }

    @Override
    public List<Route> routes(byte[] address) {
      return List.of(
          new Route() {
            @Override
            public Link dial(LinkListener listener) {
              End ours = new End(Host.this, listener);
              ours.peer = new End(hosts.get(address[0]), null);
              ours.peer.peer = ours;
              return ours;
            }

            @Override
            public String description() {
              return "a simulated link";
            }
          });
    }

    @Override
    public int poll() {
      int work = 0;
      for (int i = 0; i < ends.size(); i++) {
        work += ends.get(i).poll() ? 1 : 0;
      }
      return work;
    }

    @Override
    public boolean arm() {
      return ends.stream().noneMatch(end -> !end.closed && end.hasChanged());
    }

    @Override
    public void close() {
      closed = true;
      ends.forEach(End::close);
    }
  }

  private final class End implements Link {
    final ArrayDeque<Packet> inbound = new ArrayDeque<>();
    End peer;
    boolean closed;

    private final Host host;
    private final int capacity = 1 << random.nextInt(6);
    private final long longestDelay = 1L << random.nextInt(10, 19);
    private MemorySegment claimed;
    private LinkListener listener;
    private boolean up;
    private boolean refused;

    End(Host host, LinkListener listener) {
      this.host = host;
      this.listener = listener;
      closed = host.closed;
      host.ends.add(this);
    }

    @Override
    public boolean claim(int minimum, BufferClaim claim) {
      if (closed || isFull()) {
        refused = true;
        return false;
      }
      claimed = claimed != null ? claimed : arena.allocate(Link.PACKET_BYTES, Long.BYTES);
      claim.set(claimed, 0, Link.PACKET_BYTES);
      return true;
    }

    @Override
    public void send(int length, boolean more) {
      if (length > 0) {
        byte[] bytes = claimed.asSlice(0, length).toArray(JAVA_BYTE);
        peer.inbound.add(new Packet(now + random.nextLong(longestDelay), bytes));
      }
    }

    @Override
    public void close() {
      closed = true;
    }

    long nextArrival() {
      return inbound.element().arrival();
    }

    /** Whether the listener is due a call other than for a packet. */
    boolean hasChanged() {
      return !up || (refused && !isFull()) || (peer.closed && inbound.isEmpty());
    }

    boolean poll() {
      if (closed) {
        return false;
      } else if (peer.closed && inbound.isEmpty()) {
        closed = true;
        if (listener != null) {
          listener.lost("the peer's end is closed");
        }
      } else if (!up) {
        comeUp();
      } else if (refused && !isFull()) {
        refused = false;
        listener.writable();
      } else if (!inbound.isEmpty() && nextArrival() <= now) {
        byte[] bytes = inbound.remove().bytes();
        MemorySegment.copy(bytes, 0, arriving, JAVA_BYTE, 0, bytes.length);
        listener.received(arriving, 0, bytes.length);
      } else {
        return false;
      }
      return true;
    }

    private boolean isFull() {
      return peer.inbound.size() >= capacity;
    }

    private void comeUp() {
      up = true;
      if (listener != null) {
        listener.connected();
      } else {
        listener = host.engine.host().accept(host, this);
        closed = listener == null;
      }
    }
  }
}
