package io.nm4j.core;

import static io.nm4j.core.TestSource.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.TestNetwork.Host;
import io.nm4j.core.TestNetwork.Taker;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NodeBudgetTest {
  private static final int LIMIT = 1 << 20;
  private static final Duration A_WHILE = Duration.ofMillis(200);

  private TestNetwork network = new TestNetwork(1);
  private Host server = network.open("node.budget", "1m");

  @Test
  void aGateGrowsToItsOwnBudgetWhileTheNodeHasRoom() {
    server = network.open("node.budget", "32m");
    Host client = network.open();
    client.gate(server).connect();
    network.settle();
    assertThat(server.counter("budget.used")).as("a first share").isBetween(1L, 4L * LIMIT);

    flood(client.gate(server), 16, 100, 8064);

    assertThat(server.counter("messages.waiting")).isEqualTo((4 << 20) / 8192);
    assertThat(server.counter("budget.full")).isZero();
  }

  @Test
  void unreadMessagesOfAllGatesStayWithinTheBudgetAndThenAllArrive() {
    List<Host> clients = fill();
    assertThat(server.counter("budget.used")).isLessThanOrEqualTo(LIMIT);
    assertThat(server.counter("messages.waiting")).isBetween(400L, LIMIT / 1000L);
    assertThat(server.counter("budget.full")).isPositive();

    List<Taker> takers = new ArrayList<>();
    for (Host client : clients) {
      takers.add(TestNetwork.receive(server.gate(client), 0, 300));
      takers.add(TestNetwork.receive(server.gate(client), 1, 300));
    }
    network.pass(A_WHILE);

    takers.forEach(taker -> assertThat(numbers(taker.messages)).isEqualTo(upTo(300)));
    assertThat(server.counter("budget.used")).isLessThanOrEqualTo(LIMIT);
    clients.forEach(client -> client.engine.close());
    network.pass(A_WHILE);
    assertThat(server.counter("budget.used")).isZero();
  }

  @Test
  void eachTagIsChargedItsOwnHeap() {
    Endpoint gate = network.open().gate(server);
    for (int tag = 0; tag < 5000; tag++) {
      var _ = TestNetwork.send(gate, 0, tag, new byte[0]);
    }
    network.pass(A_WHILE);

    assertThat(server.counter("messages.waiting")).isBetween(1000L, LIMIT / 360L);
  }

  @Test
  void wantedMessagesPassOnAGateThatHasNoCredit() {
    fill();
    Endpoint late = network.open().gate(server);
    var unwanted = TestNetwork.send(late, 0, 8, new byte[1000]);
    network.pass(A_WHILE);
    assertThat(unwanted).isNotDone();

    Taker taker = new Taker(server.engine.select(0, 9, -1), 50);
    TestSource wanted = new TestSource(late, 9, true).add(0, 50, 16_000).end(null);
    network.pass(A_WHILE);

    assertThat(numbers(taker.messages)).isEqualTo(upTo(50));
    assertThat(wanted.outcome).isCompletedWithValue(null);
  }

  @Test
  void idleGatesGiveTheirCreditToOneThatNeedsIt() {
    server = network.open("node.budget", "16m");
    for (int i = 0; i < 30; i++) {
      network.open().gate(server).connect();
      network.settle();
    }
    assertThat(server.counter("budget.used")).isGreaterThan(11 * LIMIT);

    flood(network.open().gate(server), 8, 64, 8064);

    assertThat(server.counter("messages.waiting")).isEqualTo(8 * 64);
  }

  @Test
  void aGateThatWaitsForCreditGetsItOnceAnotherGateIsRead() {
    Host first = network.open();
    List<TestSource> stream = flood(first.gate(server), 4, 300, 1000);
    stream.forEach(source -> source.request.withdraw());
    var sent = TestNetwork.send(network.open().gate(server), 0, 9, new byte[8000]);
    network.pass(A_WHILE);
    assertThat(sent).isNotDone();

    new Taker(server.gate(first).select(0, 0, 0), Long.MAX_VALUE);
    network.pass(A_WHILE);

    assertThat(sent).isCompletedWithValue(null);
  }

  @Test
  void theCreditOfMessagesThatWereReadIsCutBackToTheBudget() {
    server = network.open("node.budget", "8m");
    flood(network.open().gate(server), 8, 64, 8064);
    assertThat(server.counter("messages.waiting")).isEqualTo(8 * 64);

    server.receiveAnything();
    network.pass(A_WHILE);

    assertThat(server.counter("budget.used")).isLessThanOrEqualTo(8 * LIMIT);
  }

  @Test
  void endedGatesCountUntilTheyAreReadOrClosed() {
    fill().forEach(client -> client.ends.forEach(TestNetwork.End::close));
    network.pass(A_WHILE);
    long waiting = server.counter("messages.waiting");
    assertThat(server.counter("budget.used")).isBetween(waiting * 1000, (long) LIMIT);

    Endpoint oldest = server.engine.gates().getFirst();
    long before = server.counter("budget.used");
    var _ = oldest.close();
    network.settle();
    assertThat(server.counter("budget.used")).isBetween(1L, before - 10_000);

    server.receiveAnything();
    network.settle();
    assertThat(server.counter("budget.used")).isZero();
    assertThat(server.counter("gates")).isZero();
  }

  @Test
  void gatesThatEndWithOneMessageEachAreBoundedToo() {
    for (int i = 0; i < 120; i++) {
      Host client = network.open();
      var _ = TestNetwork.send(client.gate(server), 0, 1, new byte[1]);
      network.settle();
      client.ends.forEach(TestNetwork.End::close);
      client.paused = true;
      network.settle();
    }

    assertThat(server.counter("gates")).isBetween(30L, LIMIT / 10_240L);
  }

  @Test
  void aPeerWithAFixedBudgetKeepsItAndIsRefusedOnlyWhileUnreadMessagesFillTheNode() {
    List<Endpoint> gates = new ArrayList<>();
    while (gates.isEmpty() || !gates.getLast().ended().isDone()) {
      assertThat(gates).hasSizeLessThan(40);
      gates.add(network.open("features", "0").gate(server));
      flood(gates.getLast(), 1, 60, 1000);
    }
    assertThat(gates.removeLast().ended().join().kind()).isEqualTo(Failure.Kind.LOST);
    assertThat(gates).hasSizeGreaterThan(10).noneMatch(gate -> gate.ended().isDone());
    assertThat(server.counter("budget.used")).isLessThanOrEqualTo(LIMIT);

    Taker all = server.receiveAnything();
    network.pass(A_WHILE);
    var sent = TestNetwork.send(network.open("features", "0").gate(server), 0, 1, new byte[1]);
    network.pass(A_WHILE);

    assertThat(sent).isCompletedWithValue(null);
    assertThat(all.messages).hasSize(gates.size() * 60 + 1);
  }

  @Test
  void aRefusedHandshakeLeavesNothingReserved() {
    server = network.open("gate.limit", "1");
    Host admitted = network.open();
    admitted.gate(server).connect();
    server.gate(admitted).connect();
    network.settle();
    Host refused = network.open();
    refused.gate(server).connect();
    network.pass(A_WHILE);
    admitted.engine.close();
    network.pass(A_WHILE);

    assertThat(refused.counter("budget.used")).isZero();
    assertThat(server.counter("budget.used")).isZero();
  }

  @Test
  void budgetsThatChangeUnderTrafficLoseNoMessageAndLeakNothing() {
    for (long seed = 0; seed < 12; seed++) {
      SplittableRandom random = new SplittableRandom(seed);
      network = new TestNetwork(seed);
      server = network.open("node.budget", "1m");
      List<Taker> takers = new ArrayList<>();
      for (int i = 0; i < 6; i++) {
        Host client = network.open();
        for (int tag = 0; tag < 2; tag++) {
          TestSource source = new TestSource(client.gate(server), tag, true);
          for (int number = 0; number < 40; number++) {
            source.add(number, 1, random.nextInt(4, 18_000));
          }
          network.step(random.nextInt(100));
          takers.add(TestNetwork.receive(server.gate(client), tag, 1));
        }
      }
      for (int round = 0; round < 40; round++) {
        takers.get(random.nextInt(takers.size())).request.addDemand(random.nextInt(1, 20));
        Host paused = network.hosts.get(random.nextInt(1, network.hosts.size()));
        paused.paused = true;
        network.pass(Duration.ofMillis(random.nextInt(15)));
        paused.paused = false;
        network.step(random.nextInt(30));
      }
      takers.forEach(taker -> taker.request.addDemand(40));
      network.pass(A_WHILE);

      for (Taker taker : takers) {
        assertThat(numbers(taker.messages)).as("seed %d", seed).isEqualTo(upTo(40));
      }
      for (Endpoint gate : server.engine.gates()) {
        var _ = gate.close();
      }
      network.pass(Duration.ofMillis(30));
      assertThat(network.hosts).allMatch(host -> host.counter("budget.used") == 0);
    }
  }

  /** Has six clients send more than the budget, on tags that nobody reads. */
  private List<Host> fill() {
    List<Host> clients = IntStream.range(0, 6).mapToObj(_ -> network.open()).toList();
    clients.forEach(client -> client.gate(server).connect());
    network.settle();
    clients.forEach(client -> flood(client.gate(server), 2, 300, 1000));
    return clients;
  }

  private List<TestSource> flood(Endpoint gate, int tags, int count, int size) {
    List<TestSource> sources =
        IntStream.range(0, tags)
            .mapToObj(tag -> new TestSource(gate, tag, true).add(0, count, size).end(null))
            .toList();
    network.pass(A_WHILE);
    return sources;
  }

  private static List<Integer> upTo(int count) {
    return IntStream.range(0, count).boxed().toList();
  }
}
