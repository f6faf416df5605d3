package io.nm4j.test.simulation;

import static io.nm4j.test.simulation.Traffic.TAG;
import static io.nm4j.test.simulation.Traffic.exchange;
import static io.nm4j.test.simulation.Traffic.failure;
import static io.nm4j.test.simulation.Traffic.finish;
import static io.nm4j.test.simulation.Traffic.send;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.AtomicOutcomeUnknownException;
import io.nm4j.Gate;
import io.nm4j.NodeEvent;
import io.nm4j.PeerLostException;
import io.nm4j.Rail;
import io.nm4j.RegisteredBuffer;
import io.nm4j.RemoteWindow;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.wire.Operation;
import io.nm4j.verbs.Port;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Gates over several ports, in virtual time. Port n of one node reaches only port n of the other.
 */
class RailsTest {
  private static final int MESSAGE = 1 << 20;
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  enum Source {
    ORDINARY_MEMORY,
    ALLOCATED_BUFFER,
    PUT
  }

  private final Cluster cluster = new Cluster(1);
  private final List<RegisteredBuffer> buffers = new ArrayList<>();
  private final List<NodeEvent.Kind> events = new ArrayList<>();
  private SimulatedNode sender;
  private SimulatedNode receiver;
  private Gate gate;

  /** When the last message of a stream arrived, and the longest wait for one. */
  private long lastArrival;

  private long longestGap;

  @AfterEach
  void close() {
    cluster.close();
    buffers.forEach(RegisteredBuffer::close);
  }

  @ParameterizedTest
  @EnumSource
  void twoAndFourRailsCarryTheSumOfTheirRates(Source source) {
    for (double[] gigabits : new double[][] {{40, 20}, {25, 25, 10, 10}}) {
      connect(gigabits);
      warmUp(source);

      assertThat(gigabitsOf(source, 24)).isGreaterThan(0.9 * Arrays.stream(gigabits).sum());
      assertThat(gate.rails()).hasSize(gigabits.length).allMatch(RailsTest::isActive);
    }
  }

  @Test
  void allocatedBuffersAreNotCopiedOnAnyRail() {
    connect(10, 10);
    warmUp(Source.ALLOCATED_BUFFER);

    assertThat(receiver.node.counters()).containsEntry("bytes.copied", 0L);
    assertThat(receiver.gate(sender).rails())
        .hasSize(2)
        .allMatch(rail -> rail.bytesReceived() > MESSAGE);
  }

  @Test
  void theSharesFollowARailThatSlows() {
    connect(20, 20);
    warmUp(Source.ORDINARY_MEMORY);
    cluster.fabric.setRate(sender.ports.get(0), 5e9);
    finish(cluster, List.of(stream(Source.ORDINARY_MEMORY, 8)));

    assertThat(gigabitsOf(Source.ORDINARY_MEMORY, 16)).isGreaterThan(0.9 * 25);
  }

  @Test
  void aMuchSlowerRailIsKeptForFailover() {
    connect(40, 1);
    warmUp(Source.ORDINARY_MEMORY);
    finish(cluster, List.of(stream(Source.ORDINARY_MEMORY, 64)));
    assertThat(gate.rails())
        .extracting(Rail::state)
        .containsExactlyInAnyOrder(Rail.State.ACTIVE, Rail.State.STANDBY);

    Ports.setState(sender.ports.get(0), Port.State.DOWN);
    send(cluster, sender, receiver, 8, MESSAGE);
  }

  @Test
  void aGateThatSendsLittleHasOneRail() {
    connect(10, 10);
    cluster.run(TIMEOUT);

    assertThat(gate.rails()).hasSize(1);
    assertThat(sender.counter("queue.pairs")).isEqualTo(1);
  }

  @Test
  void theLimitOfEitherNodeHolds() {
    for (boolean onSender : new boolean[] {true, false}) {
      connect(onSender ? "rails=2" : "rails=auto", onSender ? "rails=auto" : "rails=2", 5, 5, 5);
      warmUp(Source.ORDINARY_MEMORY);

      assertThat(gate.rails()).hasSize(2);
      assertThat(events).containsOnly(NodeEvent.Kind.CONNECTED);
    }
  }

  @Test
  void aPeerWithoutTheFeatureGetsOneRailForLife() {
    connect("rails=auto", "features=0", 10, 10);
    warmUp(Source.ALLOCATED_BUFFER);
    assertThat(gate.rails()).hasSize(1);

    var closed = gate.onClose().toFuture();
    sender.ports.adapters().forEach(Adapter::breakConnections);
    assertThat(failure(cluster, closed)).isInstanceOf(PeerLostException.class);
  }

  @ParameterizedTest
  @EnumSource
  void aPortThatGoesDownOrAResetStallsAStreamBriefly(Source source) {
    List<Consumer<Integer>> faults =
        List.of(
            rail -> Ports.setState(sender.ports.get(rail), Port.State.DOWN),
            rail -> Ports.setState(receiver.ports.get(rail), Port.State.DOWN),
            rail -> receiver.ports.get(rail).breakConnections(),
            _ -> sender.ports.adapters().forEach(Adapter::breakConnections));
    for (Consumer<Integer> fault : faults) {
      for (int rail = 0; rail < 2; rail++) {
        assertThat(stallOf(source, fault, rail)).isLessThan(Duration.ofMillis(100));
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSilentCutStallsAStreamForUnderAFifthOfTheTimeout(Source source) {
    for (int rail = 0; rail < 2; rail++) {
      assertThat(stallOf(source, this::cut, rail)).isLessThan(TIMEOUT.dividedBy(5));
    }
  }

  @Test
  void aGateThatNeverStreamedFindsAnotherPathWhenItsOwnIsCut() {
    for (int rail = 0; rail < 2; rail++) {
      connect(10, 10);
      cut(rail);
      long began = cluster.fabric.now();
      exchange(cluster, sender, receiver, 8);

      assertThat(cluster.fabric.now() - began).isLessThan(TIMEOUT.dividedBy(5).toNanos());
    }
  }

  @Test
  void aRailThatComesBackIsUsedAgain() {
    connect(10, 10);
    warmUp(Source.ALLOCATED_BUFFER);
    Ports.setState(sender.ports.get(1), Port.State.DOWN);
    warmUp(Source.ALLOCATED_BUFFER);
    assertThat(gate.rails())
        .extracting(Rail::state)
        .containsExactly(Rail.State.ACTIVE, Rail.State.DOWN);

    Ports.setState(sender.ports.get(1), Port.State.ACTIVE);
    warmUp(Source.ALLOCATED_BUFFER);

    assertThat(gigabitsOf(Source.ALLOCATED_BUFFER, 16)).isGreaterThan(0.9 * 20);
    assertThat(events)
        .containsExactly(
            NodeEvent.Kind.CONNECTED, NodeEvent.Kind.RAIL_LOST, NodeEvent.Kind.RAIL_RESTORED);
  }

  @Test
  void aLongPauseCostsNoRail() {
    connect(10, 10);
    warmUp(Source.ORDINARY_MEMORY);
    var stream = stream(Source.ORDINARY_MEMORY, 8);
    cluster.run(Duration.ofMillis(1));
    receiver.pause();
    cluster.run(TIMEOUT.multipliedBy(2));
    receiver.resume();
    finish(cluster, List.of(stream));

    assertThat(events).containsOnly(NodeEvent.Kind.CONNECTED);
  }

  @Test
  void thePeerIsLostOnlyWhenNoRailHasWorkedForTheTimeout() {
    connect(10, 10);
    warmUp(Source.ORDINARY_MEMORY);
    var stream = stream(Source.ORDINARY_MEMORY, 4);
    cut(0);
    cut(1);
    cluster.run(TIMEOUT.multipliedBy(2).dividedBy(3));
    cluster.fabric.heal(sender.ports.get(1), receiver.ports.get(1));
    finish(cluster, List.of(stream));

    cut(1);
    assertThat(failure(cluster, gate.onClose().toFuture())).isInstanceOf(PeerLostException.class);
  }

  @Test
  void anAtomicOperationWhoseAnswerIsLostFailsByNameAndIsNotRepeated() {
    connect(10, 10);
    RegisteredBuffer counter = allocate(receiver, 8);
    RemoteWindow window = gate.window(counter.exposeWritable().handle());
    finish(cluster, List.of(window.fetchAndAdd(0, 1).toFuture()));
    cluster.fabric.setFilter(packet -> packet.operation != Operation.ATOMIC_ACKNOWLEDGE);

    var unanswered = window.fetchAndAdd(0, 1).toFuture();
    assertThat(failure(cluster, unanswered)).isInstanceOf(AtomicOutcomeUnknownException.class);

    cluster.fabric.setFilter(_ -> true);
    var next = window.fetchAndAdd(0, 1).toFuture();
    finish(cluster, List.of(next));
    assertThat(next.join()).isEqualTo(2);
    assertThat(counter.segment().get(JAVA_LONG, 0)).isEqualTo(3);
  }

  @Test
  void whatIsKeptForResendingIsCountedAndFreed() {
    connect("node.budget=1m", "rails=auto", 10);
    cluster.run(TIMEOUT.dividedBy(5));
    long idle = sender.node.counters().get("budget.used");
    receiver.pause();
    var messages =
        Traffic.start(sender, receiver, IntStream.generate(() -> 1000).limit(400).toArray());
    cluster.run(Duration.ofMillis(10));
    assertThat(sender.node.counters().get("budget.used")).isGreaterThan(idle).isLessThan(1 << 20);

    receiver.resume();
    finish(cluster, List.of(messages));
    cluster.run(TIMEOUT.dividedBy(5));
    assertThat(sender.node.counters()).containsEntry("budget.used", idle);
  }

  private static boolean isActive(Rail rail) {
    return rail.state() == Rail.State.ACTIVE;
  }

  private void connect(double... gigabits) {
    connect("rails=auto", "rails=auto", gigabits);
  }

  private void connect(String senderSetting, String receiverSetting, double... gigabits) {
    cluster.close();
    cluster.hostsStall = false;
    Ports from = Ports.add(cluster.fabric, Profile.ROCE, gigabits.length);
    Ports to = Ports.add(cluster.fabric, Profile.ROCE, gigabits.length);
    for (int i = 0; i < gigabits.length; i++) {
      cluster.fabric.setRate(from.get(i), gigabits[i] * 1e9);
      cluster.fabric.setRate(to.get(i), gigabits[i] * 1e9);
      for (int j = 0; j < gigabits.length; j++) {
        if (i != j) {
          cluster.fabric.partition(from.get(i), to.get(j));
        }
      }
    }
    sender = cluster.node(from, senderSetting);
    receiver = cluster.node(to, receiverSetting);
    events.clear();
    sender.node.events().subscribe(event -> events.add(event.kind()), _ -> {});
    gate = sender.gate(receiver);
    send(cluster, sender, receiver, 8);
  }

  private void cut(int rail) {
    cluster.fabric.partition(sender.ports.get(rail), receiver.ports.get(rail));
  }

  /** Streams, and then keeps the gate busy for as long as finding its rails may take. */
  private void warmUp(Source source) {
    finish(cluster, List.of(stream(source, 2)));
    for (int i = 0; i < 80; i++) {
      send(cluster, sender, receiver, 8);
      cluster.run(TIMEOUT.dividedBy(50));
    }
    finish(cluster, List.of(stream(source, 6)));
  }

  private Duration stallOf(Source source, Consumer<Integer> fault, int rail) {
    connect(10, 10);
    warmUp(source);
    var stream = stream(source, 6);
    cluster.run(Duration.ofNanos(cluster.random.nextLong(300_000, 1_500_000)));
    fault.accept(rail);
    finish(cluster, List.of(stream));
    cluster.run(Duration.ofMillis(100));
    assertThat(events).contains(NodeEvent.Kind.RAIL_LOST).doesNotContain(NodeEvent.Kind.LOST);
    return Duration.ofNanos(longestGap);
  }

  private double gigabitsOf(Source source, int count) {
    long began = cluster.fabric.now();
    finish(cluster, List.of(stream(source, count)));
    return 8.0 * count * MESSAGE / (lastArrival - began);
  }

  /** Moves messages that all differ, four at a time, and checks each. */
  private CompletableFuture<Void> stream(Source source, int count) {
    byte[] bytes = Traffic.bytes(cluster.random.nextInt(), MESSAGE + count);
    MemorySegment from = MemorySegment.ofArray(bytes);
    MemorySegment into = MemorySegment.ofArray(new byte[count * MESSAGE]);
    RegisteredBuffer target = null;
    if (source != Source.ORDINARY_MEMORY) {
      from = allocate(sender, bytes.length).segment().copyFrom(from);
      target = allocate(receiver, (long) count * MESSAGE);
      into = target.segment();
    }
    MemorySegment all = from;
    MemorySegment slots = into;
    RemoteWindow window =
        source == Source.PUT ? gate.window(target.exposeWritable().handle()) : null;
    lastArrival = cluster.fabric.now();
    longestGap = 0;
    Flux<Integer> numbers = Flux.range(0, count);
    Flux<?> sends =
        window != null
            ? Flux.empty()
            : numbers.flatMap(i -> gate.send(TAG, all.asSlice(i, MESSAGE)), 4);
    Flux<?> arrivals =
        numbers.flatMap(
            i -> {
              MemorySegment slot = slots.asSlice((long) i * MESSAGE, MESSAGE);
              Mono<?> move =
                  window != null
                      ? window.put((long) i * MESSAGE, all.asSlice(i, MESSAGE))
                      : receiver.node.receiveInto(TAG, slot);
              return move.doOnSuccess(_ -> arrived(slot, all.asSlice(i, MESSAGE)));
            },
            4);
    return Flux.merge(sends, arrivals).then().toFuture();
  }

  private void arrived(MemorySegment actual, MemorySegment expected) {
    assertThat(actual.mismatch(expected)).isEqualTo(-1);
    longestGap = Math.max(longestGap, cluster.fabric.now() - lastArrival);
    lastArrival = cluster.fabric.now();
  }

  @SuppressWarnings("MustBeClosedChecker") // Closed after each test.
  private RegisteredBuffer allocate(SimulatedNode host, long bytes) {
    buffers.add(host.node.allocate(bytes));
    return buffers.getLast();
  }
}
