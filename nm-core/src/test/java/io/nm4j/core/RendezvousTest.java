package io.nm4j.core;

import static io.nm4j.core.TestSource.message;
import static io.nm4j.core.TestSource.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.TestNetwork.Host;
import io.nm4j.core.TestNetwork.Taker;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.Selector;
import io.nm4j.core.spi.SendRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RendezvousTest {
  private static final int TAG = 1;
  private static final int LARGE = 40_000;
  private static final String ALL_FEATURES = "16777215";

  private TestNetwork network;
  private Host sender;
  private Host receiver;
  private Endpoint gate;
  private Selector selector;

  RendezvousTest() {
    connect(1);
  }

  @Test
  void chunksFollowTheirOffersWithNoRoundTripWhileTheReceiverKeepsUp() {
    Taker taker = warmUp(Long.MAX_VALUE);
    receiver.paused = true;

    TestSource source = new TestSource(gate, TAG, true).add(1, 100, LARGE).end(null);
    network.settle();
    assertThat(sender.counter("rendezvous.pushed")).as("the most on one tag").isEqualTo(64);
    assertThat(source.outcome).isNotDone();
    receiver.paused = false;
    network.settle();

    assertThat(numbers(taker.messages)).isEqualTo(upTo(101));
    assertThat(source.outcome).isCompletedWithValue(null);
    assertThat(sender.counter("bytes.copied")).isEqualTo(101L * LARGE);
  }

  @Test
  void aSlowReceiverDiscardsWhatWasPushedAndPullsItLater() {
    Taker taker = warmUp(3);
    TestSource source = new TestSource(gate, TAG, true).add(1, 99, LARGE).end(null);
    network.settle();
    assertThat(taker.messages).hasSize(3);
    long pushed = sender.counter("rendezvous.pushed");

    for (int count = 4; count <= 100; count++) {
      assertThat(source.outcome).isNotDone();
      taker.request.addDemand(1);
      network.settle();
      assertThat(taker.messages).hasSize(count);
    }

    assertThat(numbers(taker.messages)).isEqualTo(upTo(100));
    assertThat(source.outcome).isCompletedWithValue(null);
    assertThat(sender.counter("rendezvous.pushed")).isPositive().isEqualTo(pushed);
  }

  @Test
  void anOlderPeerHasOneOfferOpenAtATime() {
    connect(1, "features", "0");
    Taker taker = warmUp(Long.MAX_VALUE);
    receiver.paused = true;

    new TestSource(gate, TAG, true).add(1, 9, LARGE).end(null);
    network.settle();
    assertThat(sender.counter("rendezvous.offers")).isEqualTo(2);
    receiver.paused = false;
    network.settle();

    assertThat(numbers(taker.messages)).isEqualTo(upTo(10));
    assertThat(sender.counter("rendezvous.pushed")).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {ALL_FEATURES, "0"})
  void nothingOfAPublisherPassesItsRejectedMessage(String features) {
    connect(1, "features", features, "message.limit", "32k");
    // A target takes any length, so the sender learns to push messages that the heap will refuse.
    TargetReceive into = new TargetReceive(selector, LARGE);
    Taker taker = new Taker(selector, Long.MAX_VALUE);
    var _ = TestNetwork.send(gate, 0, TAG, message(0, LARGE));
    network.settle();
    assertThat(into.messages).hasSize(1);

    TestSource source =
        new TestSource(gate, TAG, true).add(0, 5, 20_000).add(5, 1, LARGE).add(6, 20, 20_000);
    var later = TestNetwork.send(gate, 0, TAG, message(99, 20_000));
    network.settle();

    assertThat(numbers(taker.messages)).containsExactly(0, 1, 2, 3, 4, 99);
    assertThat(source.outcome.getNow(null).kind()).isEqualTo(Failure.Kind.LIMIT);
    assertThat(source.discarded)
        .containsExactlyInAnyOrderElementsOf(source.emitted.subList(5, source.emitted.size()));
    assertThat(later).isCompletedWithValue(null);
  }

  @Test
  void aCancelledSendAmongOpenOffersLeavesTheOthersInOrder() {
    Taker taker = warmUp(1);
    receiver.paused = true;
    List<SendRequest> sends = new ArrayList<>();
    for (int number = 1; number <= 4; number++) {
      sends.add(gate.newSend(0, TAG, false, message(number, LARGE), _ -> {}));
      sends.getLast().start();
    }
    var _ = TestNetwork.send(gate, 0, TAG, message(5, 10));
    network.settle();
    assertThat(sender.counter("rendezvous.pushed")).isEqualTo(4);

    sends.get(0).withdraw();
    sends.get(2).withdraw();
    receiver.paused = false;
    network.settle();
    taker.request.addDemand(10);
    network.settle();

    assertThat(numbers(taker.messages)).containsExactly(0, 2, 4, 5);
  }

  @Test
  void cancellingTheFirstOfSeveralTargetsGivesItsMessageToTheNext() {
    warmUp(1);
    new TestSource(gate, TAG, true).add(1, 3, LARGE).end(null);
    receiver.paused = true;
    network.settle();
    receiver.paused = false;
    network.settle();
    sender.paused = true;
    List<TargetReceive> targets =
        Stream.generate(() -> new TargetReceive(selector, LARGE)).limit(3).toList();
    network.settle();

    targets.getFirst().request.withdraw();
    sender.paused = false;
    network.settle();

    assertThat(targets.stream().map(target -> numbers(target.messages)))
        .containsExactly(List.of(), List.of(1), List.of(2));
  }

  @ParameterizedTest
  @ValueSource(strings = {ALL_FEATURES, "0"})
  void receivesOfEveryKindThatComeAndGoSeeEachMessageOnceAndInOrder(String features) {
    for (long seed = 0; seed < 60; seed++) {
      connect(seed, "features", features);
      SplittableRandom random = new SplittableRandom(seed);
      TestSource source = mixedSource(random).end(null);
      List<byte[]> arrived = new ArrayList<>();
      List<ReceiveRequest> open = new ArrayList<>();
      for (int round = 0; round < 150; round++) {
        switch (random.nextInt(4)) {
          case 0 -> open.add(new TargetReceive(selector, 2 * LARGE, arrived).request);
          case 1 -> open.add(new Taker(selector, random.nextInt(1, 4), arrived).request);
          default -> {
            if (!open.isEmpty()) {
              open.remove(random.nextInt(open.size())).withdraw();
            }
          }
        }
        network.step(random.nextInt(6));
      }
      new Taker(selector, Long.MAX_VALUE, arrived);
      network.settle();

      assertThat(numbers(arrived)).as("seed %d", seed).isEqualTo(upTo(40));
      assertThat(source.outcome).as("seed %d", seed).isCompletedWithValue(null);
      assertThat(receiver.counter("messages.waiting")).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"cancel", "error", "encoder", "close", "peer closes"})
  void eachElementOfAPublisherThatEndsEarlyIsSentOrDiscardedOnce(String how) {
    for (long seed = 0; seed < 40; seed++) {
      connect(seed);
      SplittableRandom random = new SplittableRandom(seed);
      Taker taker = new Taker(selector, how.startsWith("e") ? 40 : random.nextInt(1, 60));
      TestSource source = mixedSource(random);
      source.unencodable = how.equals("encoder") ? random.nextInt(40) : -1;
      network.step(random.nextInt(60));
      switch (how) {
        case "cancel" -> source.request.withdraw();
        case "error" -> source.end(new IllegalStateException("the source failed"));
        case "close" -> {
          var _ = gate.close();
        }
        case "peer closes" -> receiver.engine.close();
        default -> {}
      }
      network.pass(Duration.ofMillis(5));
      taker.request.addDemand(40);
      network.settle();

      int sent = (int) sender.counter("messages.sent");
      assertThat(source.discarded)
          .as("seed %d", seed)
          .containsExactlyInAnyOrderElementsOf(source.emitted.subList(sent, source.emitted.size()));
      assertThat(numbers(taker.messages))
          .as("seed %d", seed)
          .isEqualTo(upTo(taker.messages.size()));
      if (how.startsWith("e")) {
        assertThat(taker.messages).hasSize(how.equals("error") ? 40 : source.unencodable);
        assertThat(source.outcome.getNow(null).kind()).isEqualTo(Failure.Kind.CALLER);
      } else if (!how.equals("peer closes")) {
        // More may arrive: a message whose TAKEN crossed the cancel is discarded too.
        assertThat(taker.messages).as("seed %d", seed).hasSizeGreaterThanOrEqualTo(sent);
      }
      assertThat(sender.counter("sends.pending")).isZero();
    }
  }

  @Test
  void aPausedPeerGivesUpAnAnyGateTargetThatAnotherPeerWaitsFor() {
    var paused = TestNetwork.send(gate, 0, TAG, message(1, LARGE));
    network.settle();
    sender.paused = true;
    Selector anyGate = receiver.engine.select(0, TAG, -1);
    TargetReceive first = new TargetReceive(anyGate, LARGE);
    network.pass(Duration.ofSeconds(5));

    var _ = TestNetwork.send(network.open().gate(receiver), 0, TAG, message(2, 10));
    network.pass(Duration.ofMillis(600));
    assertThat(numbers(first.messages)).containsExactly(2);

    TargetReceive second = new TargetReceive(anyGate, LARGE);
    network.settle();
    sender.paused = false;
    network.settle();
    assertThat(numbers(second.messages)).containsExactly(1);
    assertThat(paused).isCompletedWithValue(null);
  }

  @Test
  void aPausedPeerGivesUpTheReserveOnceAndStartsAgainWhenItResumes() {
    long reserve = Math.min(Runtime.getRuntime().maxMemory() / 8, 256 << 20);
    byte[] largestSmall = new byte[(int) (reserve / 16)];
    // Four of these fill the part of the reserve that is kept for smaller messages.
    List<SendRequest> sends = new ArrayList<>();
    for (int tag = 10; tag < 14; tag++) {
      sends.add(gate.newSend(0, tag, false, largestSmall, _ -> {}));
      sends.getLast().start();
    }
    network.settle();
    sender.paused = true;
    Taker all = receiver.receiveAnything();
    network.settle();

    Endpoint healthy = network.open().gate(receiver);
    var _ = TestNetwork.send(healthy, 0, TAG, message(0, LARGE));
    network.settle();
    assertThat(all.messages).isEmpty();
    network.pass(Duration.ofMillis(600));
    for (int number = 1; number < 10; number++) {
      var _ = TestNetwork.send(healthy, 0, TAG, message(number, LARGE));
      network.settle();
      assertThat(numbers(all.messages)).isEqualTo(upTo(number + 1));
      network.pass(Duration.ofMillis(100));
    }

    sends.subList(1, 4).forEach(SendRequest::withdraw);
    sender.paused = false;
    network.settle();
    assertThat(all.messages).hasSize(11);
    assertThat(all.messages.getLast().length).isEqualTo(largestSmall.length);
  }

  private void connect(long seed, String... receiverSettings) {
    network = new TestNetwork(seed);
    sender = network.open();
    receiver = network.open(receiverSettings);
    gate = sender.gate(receiver);
    gate.connect();
    network.settle();
    selector = receiver.gate(sender).select(0, TAG, -1);
  }

  /** Delivers message 0 to a receive that was waiting, after which the sender pushes. */
  private Taker warmUp(long demand) {
    Taker taker = new Taker(selector, demand);
    network.settle();
    var _ = TestNetwork.send(gate, 0, TAG, message(0, LARGE));
    network.settle();
    return taker;
  }

  /** Forty messages, most of them large. */
  private TestSource mixedSource(SplittableRandom random) {
    TestSource source = new TestSource(gate, TAG, true);
    for (int number = 0; number < 40; number++) {
      int size = random.nextInt(5) == 0 ? random.nextInt(4, 999) : LARGE - random.nextInt(20_000);
      source.add(number, 1, size);
    }
    return source;
  }

  private static List<Integer> upTo(int count) {
    return IntStream.range(0, count).boxed().toList();
  }
}
