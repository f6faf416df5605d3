package io.nm4j.core;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.NetworkPath;
import io.nm4j.core.driver.Route;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.Selector;
import io.nm4j.core.wire.Contact;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** Engines in virtual time, on wires whose packets a test can read, change and forge. */
final class TestNetwork {
  final List<Host> hosts = new ArrayList<>();
  private final SplittableRandom random;
  private long now;

  /** Whether wires can fail while their hosts live, so that gates have rails. */
  boolean wiresHavePaths;

  TestNetwork(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Takes the names and values of settings, in turn. */
  Host open(String... settings) {
    Map<String, String> values = new HashMap<>();
    for (int i = 0; i < settings.length; i += 2) {
      values.put(settings[i], settings[i + 1]);
    }
    Host host = new Host(new Settings(values));
    hosts.add(host);
    return host;
  }

  /** Steps the engines, in a random order, until none has work. */
  void settle() {
    for (int idle = 0; idle < 8 * hosts.size(); ) {
      Host host = hosts.get(random.nextInt(hosts.size()));
      idle = !host.paused && host.engine.loop().step() > 0 ? 0 : idle + 1;
    }
    if (hosts.stream().anyMatch(host -> !host.paused && host.engine.loop().step() > 0)) {
      settle();
    }
  }

  /** Steps engines at random, and may stop with packets in flight. */
  void step(int count) {
    for (int i = 0; i < count; i++) {
      Host host = hosts.get(random.nextInt(hosts.size()));
      if (!host.paused) {
        host.engine.loop().step();
      }
    }
  }

  void pass(Duration time) {
    long end = now + time.toNanos();
    for (settle(); now < end; settle()) {
      now += Math.max(1_000_000, time.toNanos() / 200);
    }
  }

  /** A receive that notes what it is given. */
  static final class Taker implements ReceiveHandler {
    final ReceiveRequest request;
    final List<byte[]> messages;
    Failure end;

    Taker(Selector selector, long demand) {
      this(selector, demand, new ArrayList<>());
    }

    /** Adds to a list that several receives may share. */
    Taker(Selector selector, long demand, List<byte[]> messages) {
      this.messages = messages;
      request = selector.newReceive(null, this);
      request.addDemand(demand);
      request.start();
    }

    @Override
    public boolean take(IncomingMessage message) {
      return messages.add(message.bytes());
    }

    @Override
    public void end(Failure why) {
      end = why;
    }
  }

  static Taker receive(Endpoint gate, long tag, long demand) {
    return new Taker(gate.select(0, tag, -1), demand);
  }

  /** Completes with null if the send succeeds. */
  static CompletableFuture<Failure> send(Endpoint gate, int space, long tag, byte[] message) {
    CompletableFuture<Failure> outcome = new CompletableFuture<>();
    gate.newSend(space, tag, false, message, outcome::complete).start();
    return outcome;
  }

  final class Host implements Driver, Descriptors {
    final Engine engine;
    final List<End> ends = new ArrayList<>();
    boolean paused;

    /** Applied to each packet that this host sends. */
    UnaryOperator<byte[]> tamper = packet -> packet;

    private final DriverHost services;
    private final int number = hosts.size();
    private final ArrayDeque<End> knocking = new ArrayDeque<>();

    Host(Settings settings) {
      engine = new Engine(settings, new Platform(() -> now, random.split(), this), gate -> gate);
      services = engine.host();
      engine.add(this);
    }

    NetworkPath path() {
      return wiresHavePaths ? NetworkPath.LOOPBACK : null;
    }

    Endpoint gate(Host peer) {
      return gate(peer.engine.contact());
    }

    Endpoint gate(Contact peer) {
      try {
        return engine.gate(peer);
      } catch (FailureException e) {
        throw new IllegalStateException(e.getMessage(), e);
      }
    }

    Taker receiveAnything() {
      return new Taker(engine.select(0, 0, 0), Long.MAX_VALUE);
    }

    long counter(String name) {
      return engine.counters().getOrDefault(name, 0L);
    }

    /** Connects to this host with no engine behind the link. */
    End stray() {
      End outside = new End(this);
      outside.peer = new End(this);
      outside.peer.peer = outside;
      knocking.add(outside.peer);
      return outside;
    }

    @Override
    public String name() {
      return "wire";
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
              End ours = new End(Host.this);
              ours.peer = new End(hosts.get(address[0]));
              ours.peer.peer = ours;
              ours.listener = listener;
              ours.dialling = true;
              ends.add(ours);
              ours.peer.host.knocking.add(ours.peer);
              return ours;
            }

            @Override
            public NetworkPath path() {
              return Host.this.path();
            }

            @Override
            public String description() {
              return "wire to " + address[0];
            }
          });
    }

    @Override
    public int poll() {
      int work = knocking.size();
      for (End end = knocking.poll(); end != null; end = knocking.poll()) {
        ends.add(end);
        end.listener = services.accept(this, end);
        end.closed |= end.listener == null;
      }
      for (End end : List.copyOf(ends)) {
        work += end.poll();
      }
      return work;
    }

    @Override
    public boolean arm() {
      return true;
    }

    @Override
    public void close() {
      ends.forEach(End::close);
    }

    @Override
    public void watch(int fd, Runnable onReadable) {
      throw new AssertionError("a wire has no descriptor");
    }

    @Override
    public void unwatch(int fd) {}
  }

  static final class End implements Link {
    final Host host;
    final ArrayDeque<byte[]> inbound = new ArrayDeque<>();
    final List<byte[]> sent = new ArrayList<>();
    End peer;
    boolean closed;
    private boolean full;
    private MemorySegment loan;
    private LinkListener listener;
    private boolean dialling;

    End(Host host) {
      this.host = host;
    }

    void fill() {
      full = true;
    }

    void empty() {
      full = false;
      host.engine.loop().runInLoop(listener::writable);
    }

    /** Breaks the wire, and loses what is on it. */
    void reset() {
      for (End end : List.of(this, peer)) {
        end.closed = true;
        end.host.engine.loop().runInLoop(() -> end.listener.failed("the wire was reset", 0));
      }
    }

    @Override
    public NetworkPath path() {
      return host.path();
    }

    @Override
    public void redirect(LinkListener next) {
      listener = next;
    }

    void forge(byte[] packet) {
      peer.inbound.add(packet);
    }

    @Override
    public boolean claim(int minimum, BufferClaim claim) {
      loan = loan == null ? Arena.ofAuto().allocate(PACKET_BYTES, 8) : loan;
      claim.set(loan.fill((byte) -1), 0, PACKET_BYTES);
      return !closed && !full;
    }

    @Override
    public void send(int length, boolean more) {
      if (length > 0) {
        sent.add(loan.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE));
        forge(host.tamper.apply(sent.getLast().clone()));
      }
    }

    @Override
    public void close() {
      closed = true;
    }

    private int poll() {
      if (closed || (!dialling && inbound.isEmpty() && !peer.closed)) {
        return 0;
      }
      if (dialling) {
        dialling = false;
        listener.connected();
      } else if (inbound.isEmpty()) {
        closed = true;
        listener.lost("the wire was pulled");
      } else {
        byte[] packet = inbound.remove();
        listener.received(
            Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, packet), 0, packet.length);
      }
      return 1;
    }
  }
}
