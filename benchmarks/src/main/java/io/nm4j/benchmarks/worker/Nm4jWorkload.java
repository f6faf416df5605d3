package io.nm4j.benchmarks.worker;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.Codec;
import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.Node;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Ping-pongs and streams between two nodes, written as an application would write them. They use
 * only released API, so that they run on a baseline build too. One thread at a time.
 */
final class Nm4jWorkload implements BenchmarkPeer {
  static final List<String> NAMES =
      List.of(
          "ping-decoder",
          "ping-publisher",
          "ping-flatMap",
          "ping-block",
          "ping-block-subscribed",
          "stream-decoder",
          "stream-publisher",
          "stream-flatMap",
          "stream-segment",
          "stream-buffer");

  private static final long DATA = 11;
  private static final long ACK = 12;
  private static final long UNUSED = 13;
  private static final int CHECKED_BYTES = 4 << 20;
  private static final int PAGE = 4096;

  /** The number of messages that {@code ucx_perftest} keeps in flight. */
  private static final int WINDOW = 32;

  private final String name;
  private final Node node;
  private final Gate peer;
  private final boolean leads;
  private final Map<Integer, IntConsumer> programs = new HashMap<>();

  Nm4jWorkload(String name, Node node, Gate peer, boolean leads) {
    this.name = name;
    this.node = node;
    this.peer = peer;
    this.leads = leads;
  }

  @Override
  public double runRound(int size, int count) {
    IntConsumer program =
        programs.computeIfAbsent(size, _ -> program(new Payloads(size, false), 1));
    peer.send(ACK, new byte[0]).then(peer.receiveOne(ACK)).block();
    long start = System.nanoTime();
    program.accept(count);
    return (double) (System.nanoTime() - start) / count;
  }

  @Override
  public void check(int size) {
    int count = Math.clamp(CHECKED_BYTES / size, 4, 1024);
    program(new Payloads(size, true), count).accept(count);
  }

  /** What this side does for a given count. {@code slots} messages have memory of their own. */
  private IntConsumer program(Payloads payloads, int slots) {
    long bytes = (long) slots * payloads.size;
    Flux<Byte> decoded = peer.receive(DATA, payloads::decode);
    Flux<Byte> arrays = peer.receive(DATA).map(Message::bytes).map(payloads::read);
    Flux<byte[]> generated = Flux.generate(sink -> sink.next(payloads.next()));
    IntFunction<Mono<Void>> publish = count -> peer.send(DATA, generated.take(count));
    return switch (name) {
      case "ping-decoder" ->
          pingPong(
              payloads,
              n -> peer.send(DATA, decoded.take(n).map(_ -> payloads.next()), Codec.BYTES));
      case "ping-publisher" ->
          pingPong(payloads, n -> peer.send(DATA, arrays.take(n).map(_ -> payloads.next())));
      case "ping-flatMap" ->
          pingPong(
              payloads, n -> arrays.take(n).flatMap(_ -> peer.send(DATA, payloads.next())).then());
      case "ping-block" -> count -> blocking(payloads, count);
      case "ping-block-subscribed" ->
          count -> {
            Disposable other = peer.receive(UNUSED).subscribe();
            blocking(payloads, count);
            other.dispose();
          };
      case "stream-decoder" -> stream(publish, n -> decoded.take(n).then());
      case "stream-publisher" -> stream(publish, n -> arrays.take(n).then());
      case "stream-flatMap" ->
          stream(
              n -> Flux.range(0, n).flatMap(_ -> peer.send(DATA, payloads.next())).then(),
              n -> arrays.take(n).then());
      case "stream-segment" -> segments(payloads, Arena.ofAuto().allocate(bytes, PAGE));
      case "stream-buffer" -> segments(payloads, node.allocate(bytes).segment());
      default -> throw new IllegalArgumentException("there is no workload " + name);
    };
  }

  /** The leader sends the first message and receives the last; {@code replies} does the rest. */
  private IntConsumer pingPong(Payloads payloads, IntFunction<Mono<Void>> replies) {
    return count -> {
      if (leads) {
        peer.send(DATA, payloads.next()).then(replies.apply(count - 1)).block();
        receive(payloads);
      } else {
        replies.apply(count).block();
      }
    };
  }

  private void blocking(Payloads payloads, int count) {
    for (int i = 0; i < count; i++) {
      if (!leads) {
        receive(payloads);
      }
      peer.send(DATA, payloads.next()).block();
      if (leads) {
        receive(payloads);
      }
    }
  }

  private void receive(Payloads payloads) {
    payloads.read(Objects.requireNonNull(peer.receiveOne(DATA).block()).bytes());
  }

  private IntConsumer stream(IntFunction<Mono<Void>> send, IntFunction<Mono<Void>> receive) {
    return count -> {
      if (leads) {
        send.apply(count).then(peer.receiveOne(ACK)).block();
      } else {
        receive.apply(count).then(peer.send(ACK, new byte[0])).block();
      }
    };
  }

  /** While timing, all messages share one slot, as those of {@code ucx_perftest} do. */
  private IntConsumer segments(Payloads payloads, MemorySegment memory) {
    var slots = new MemorySegment[(int) (memory.byteSize() / payloads.size)];
    for (int i = 0; i < slots.length; i++) {
      slots[i] = memory.asSlice((long) i * payloads.size, payloads.size);
      if (leads) {
        slots[i].copyFrom(MemorySegment.ofArray(payloads.next()));
      }
    }
    IntConsumer stream =
        stream(
            n ->
                Flux.range(0, n)
                    .flatMap(i -> peer.send(DATA, slots[i % slots.length]), WINDOW)
                    .then(),
            n ->
                Flux.range(0, n)
                    .flatMap(i -> peer.receiveInto(DATA, slots[i % slots.length]), WINDOW)
                    .then());
    return leads || !payloads.checking
        ? stream
        : stream.andThen(_ -> List.of(slots).forEach(s -> payloads.read(s.toArray(JAVA_BYTE))));
  }
}
