package io.nm4j.benchmarks.guest;

import io.nm4j.Codec;
import io.nm4j.Encoder;
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.RegisteredBuffer;
import io.nm4j.WritableView;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Runs nm4j's rounds against a {@link Server} that it starts. Each method returns the nanoseconds
 * for one message. Owned by one thread.
 */
final class Client implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final int SHORTEST_LARGE = 17 << 10;

  private static final Encoder<Integer> SMALL =
      new Encoder<>() {
        @Override
        public int size(Integer remaining) {
          return GuestRow.RATE.size;
        }

        @Override
        public void encode(Integer remaining, WritableView message) {
          message.putLong(0, remaining);
        }
      };

  private final Process server;
  private final Node node;
  private final Gate gate;
  private final RegisteredBuffer buffer;
  private final MemorySegment ordinary = Arena.ofAuto().allocate(GuestRow.BANDWIDTH.size);

  Client() throws IOException {
    List<String> command = Side.SERVER.java(Server.class, List.of());
    server = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    node = Node.open();
    buffer = node.allocate(GuestRow.BANDWIDTH.size);
    SplittableRandom random = new SplittableRandom(1);
    for (MemorySegment source : List.of(buffer.segment(), ordinary)) {
      byte[] bytes = new byte[GuestRow.BANDWIDTH.size];
      random.nextBytes(bytes);
      MemorySegment.copy(bytes, 0, source, ValueLayout.JAVA_BYTE, 0, bytes.length);
    }
    String url = Objects.requireNonNull(server.inputReader().readLine(), "the server has ended");
    server.outputWriter().append(node.url().encode()).append('\n').flush();
    gate = node.gate(NodeUrl.parse(url));
  }

  /** Half a round trip. */
  double latency(int trips) {
    Flux<Long> pings = gate.receive(Server.ECHO, Codec.LONG).take(trips - 1).startWith(1L);
    return time(expectReply(Server.ECHO, gate.send(Server.ECHO, pings, Codec.LONG), 1))
        / (2.0 * trips);
  }

  double small(int count) {
    Flux<Integer> remaining = Flux.range(1, count).map(sent -> count - sent);
    return time(expectReply(Server.SMALL, gate.send(Server.SMALL, remaining, SMALL), count))
        / count;
  }

  double allocated(int count) {
    return large(Server.ALLOCATED, buffer.segment(), count);
  }

  double ordinary(int count) {
    return large(Server.ORDINARY, ordinary, count);
  }

  /** Warms up the rendezvous code, with the shortest messages that use it. */
  void warmUpLargeMessages(int count) {
    large(Server.ALLOCATED, buffer.segment().asSlice(0, SHORTEST_LARGE), count);
    large(Server.ORDINARY, ordinary.asSlice(0, SHORTEST_LARGE), count);
  }

  /** Checks that the server holds what was last sent from each kind of memory. */
  void checkLargeMessages() {
    check(Server.ALLOCATED, buffer.segment());
    check(Server.ORDINARY, ordinary);
  }

  @Override
  public void close() throws IOException {
    try (node;
        buffer) {
      server.getOutputStream().close();
      server.onExit().orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
    } finally {
      server.destroyForcibly();
    }
  }

  /** A large send completes when the receiver has the message, so it needs no other answer. */
  private double large(long tag, MemorySegment message, int count) {
    return time(Flux.range(0, count).flatMap(_ -> gate.send(tag, message), 4).then()) / count;
  }

  private void check(long tag, MemorySegment sent) {
    Mono<Void> request = gate.send(Server.CHECK, Mono.just(tag), Codec.LONG);
    expectReply(Server.CHECK, request, Server.checksum(sent)).block(TIMEOUT);
  }

  private Mono<Void> expectReply(long tag, Mono<Void> request, long expected) {
    return request
        .then(gate.receive(tag, Codec.LONG).next())
        .filter(answer -> answer == expected)
        .switchIfEmpty(Mono.error(() -> new IllegalStateException("a wrong answer on tag " + tag)))
        .then();
  }

  private static double time(Mono<Void> work) {
    long began = System.nanoTime();
    work.block(TIMEOUT);
    return (double) (System.nanoTime() - began);
  }
}
