package io.nm4j.fuzz;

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
import io.nm4j.core.driver.LinkCapabilities;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.MemorySharing;
import io.nm4j.core.driver.Route;
import io.nm4j.core.setting.Settings;
import io.nm4j.test.simulation.ExpectedWarnings;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.junit.jupiter.api.condition.OS;

/** Whole nodes in virtual time, on links whose packets wait until a test lets them arrive. */
final class ScriptedNetwork implements Descriptors {
  static {
    ExpectedWarnings.hide();
  }

  static final String DRIVER = "scripted";

  /** Far more than any script needs, so reaching it means that something spins. */
  private static final int MOST_STEPS = 20_000;

  private static final int PACKET_BYTES = 2 * Link.PACKET_BYTES;
  private static final MemorySegment ARRIVING = Arena.global().allocate(2 * PACKET_BYTES, 8);
  private static final MemorySegment PEERS_BUFFER = Arena.global().allocate(80_000, 8);
  private static final List<MemorySegment> CLAIM_BUFFERS = new ArrayList<>();

  /** Both ends of each link, in the order of their dials. */
  final List<End> ends = new ArrayList<>();

  private final List<Host> hosts = new ArrayList<>();
  private final SplittableRandom random;
  private long now;

  ScriptedNetwork(long seed) {
    random = new SplittableRandom(seed);
  }

  Node open(Map<String, String> settings, Consumer<Engine> beforeStart) {
    return NodeAccess.get()
        .openThreadless(
            new Settings(settings),
            new Platform(() -> now, random.split(), this),
            engine -> {
              hosts.add(new Host(engine, hosts.size()));
              engine.add(hosts.getLast());
              beforeStart.accept(engine);
            });
  }

  /** Runs the engines until none has work, and lets no further packet arrive. */
  void work() {
    run(false);
  }

  /** Runs the engines and delivers packets until nothing moves. */
  void settle() {
    run(true);
  }

  /** Settles at each timer that is due within a time. */
  void pass(Duration time) {
    long end = now + time.toNanos();
    for (settle(); now < end; settle()) {
      long next =
          hosts.stream()
              .mapToLong(host -> host.engine.loop().timers().earliest())
              .min()
              .orElseThrow();
      // A closing engine looks again every half millisecond, which would take too many steps.
      now = Math.clamp(next, Math.min(end, now + time.toNanos() / 16), end);
    }
  }

  @Override
  public void watch(int fd, Runnable onReadable) {
    throw new AssertionError("a scripted link has no descriptor");
  }

  @Override
  public void unwatch(int fd) {}

  private void run(boolean delivering) {
    for (int steps = 0, idle = 0; idle < 2; steps++) {
      if (steps == MOST_STEPS) {
        throw new AssertionError("the nodes never come to rest");
      }
      int work = 0;
      for (int i = 0; delivering && i < ends.size(); i++) {
        ends.get(i).admitted = Integer.MAX_VALUE;
      }
      for (Host host : hosts) {
        work += host.engine.loop().step();
      }
      idle = work == 0 ? idle + 1 : 0;
    }
    ends.forEach(end -> end.admitted = 0);
  }

  private final class Host implements Driver {
    final Engine engine;
    private final int number;

    Host(Engine engine, int number) {
      this.engine = engine;
      this.number = number;
    }

    @Override
    public String name() {
      return DRIVER;
    }

    @Override
    public byte[] address() {
      return new byte[] {(byte) number};
    }

    @Override
    public List<Route> routes(byte[] address) {
      return List.of(new ScriptedRoute(this, hosts.get(address[0])));
    }

    @Override
    public int poll() {
      int work = 0;
      for (int i = 0; i < ends.size(); i++) {
        work += ends.get(i).host == this && ends.get(i).poll() ? 1 : 0;
      }
      return work;
    }

    @Override
    public boolean arm() {
      return true;
    }

    @Override
    public boolean movesMemoryDirectly() {
      return OS.LINUX.isCurrentOs();
    }

    @Override
    public void close() {
      ends.stream().filter(end -> end.host == this).forEach(End::close);
    }
  }

  private final class ScriptedRoute implements Route {
    private final Host from;
    private final Host to;

    ScriptedRoute(Host from, Host to) {
      this.from = from;
      this.to = to;
    }

    @Override
    public Link dial(LinkListener listener) {
      End ours = new End(from, listener);
      ours.peer = new End(to, null);
      ours.peer.peer = ours;
      return ours;
    }

    @Override
    public String description() {
      return "a scripted link";
    }
  }

  /** One end of a link. Whatever its peer says that it has shared maps as the same few pages. */
  final class End implements Link, MemorySharing {
    /** Packets on their way here, which a test may change. */
    final ArrayDeque<byte[]> inbound = new ArrayDeque<>();

    /** The packets that the peer has sent here. */
    final List<byte[]> history = new ArrayList<>();

    /** How many may arrive the next time that the engines work. */
    int admitted;

    private final Host host;
    private final MemorySegment claimBuffer;
    private final LinkCapabilities capabilities =
        new LinkCapabilities(Link.PACKET_BYTES, false, null, this);
    private LinkListener listener;
    private End peer;
    private boolean up;
    private boolean closed;
    private boolean full;
    private boolean refused;

    private End(Host host, LinkListener listener) {
      this.host = host;
      this.listener = listener;
      if (CLAIM_BUFFERS.size() == ends.size()) {
        CLAIM_BUFFERS.add(Arena.global().allocate(PACKET_BYTES, 8));
      }
      claimBuffer = CLAIM_BUFFERS.get(ends.size());
      ends.add(this);
    }

    void setFull(boolean value) {
      full = value;
    }

    @Override
    public boolean claim(int minimum, BufferClaim claim) {
      assertThat(minimum <= Link.PACKET_BYTES).as("a claim fits every link").isTrue();
      claim.set(claimBuffer, 0, claimBuffer.byteSize() > minimum ? Link.PACKET_BYTES : minimum);
      refused |= full;
      return !closed && !full;
    }

    @Override
    public void send(int length, boolean more) {
      if (length > 0) {
        byte[] packet = claimBuffer.asSlice(0, length).toArray(JAVA_BYTE);
        peer.inbound.add(packet);
        peer.history.add(packet);
      }
    }

    @Override
    public LinkCapabilities capabilities() {
      return capabilities;
    }

    @Override
    public boolean share(long id, int file) {
      return true;
    }

    @Override
    public MemorySegment map(long id) {
      return PEERS_BUFFER;
    }

    @Override
    public void unmap(long id) {}

    @Override
    public void close() {
      closed = true;
    }

    private boolean poll() {
      if (closed) {
        return false;
      } else if (!up) {
        comeUp();
      } else if (refused && !full) {
        refused = false;
        listener.writable();
      } else if (admitted > 0 && !inbound.isEmpty()) {
        admitted--;
        deliver(inbound.remove());
      } else if (inbound.isEmpty() && peer.closed) {
        closed = true;
        listener.lost("the peer closed the link");
      } else {
        return false;
      }
      return true;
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

    /** The packet ends where its memory does, so that a read past it throws. */
    private void deliver(byte[] packet) {
      int length = Math.min(packet.length, PACKET_BYTES);
      MemorySegment.copy(packet, 0, ARRIVING, JAVA_BYTE, Long.BYTES, length);
      listener.received(ARRIVING.asSlice(0, Long.BYTES + length), Long.BYTES, length);
    }
  }
}
