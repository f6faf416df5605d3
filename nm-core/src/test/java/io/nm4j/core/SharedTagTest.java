package io.nm4j.core;

import static io.nm4j.core.TestSource.message;
import static io.nm4j.core.TestSource.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.TestNetwork.Host;
import io.nm4j.core.TestNetwork.Taker;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.PendingWait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Publishers that hold their tag, and those that share it. */
class SharedTagTest {
  private static final int TAG = 1;

  private final Logger logger = Logger.getLogger("io.nm4j");
  private final List<String> warnings = new CopyOnWriteArrayList<>();
  private TestNetwork network;
  private Host sender;
  private Endpoint gate;
  private Taker taker;

  SharedTagTest() {
    open(1, Long.MAX_VALUE);
    logger.setFilter(record -> !warnings.add(record.getMessage()));
  }

  @AfterEach
  void restoreLog() {
    logger.setFilter(null);
  }

  @Test
  void aSendBehindAnIdlePublisherIsReportedAndLoggedOnce() {
    var _ = TestNetwork.send(gate, 0, TAG, message(0, 10));
    TestSource idle = new TestSource(gate, TAG, true);
    var behind = TestNetwork.send(gate, 0, TAG, message(1, 10));
    network.pass(Duration.ofSeconds(9));
    assertThat(warnings).isEmpty();
    List<PendingWait> waits = new ArrayList<>();
    sender.engine.loop().runInLoop(() -> gate.reportWaits(waits::add));
    assertThat(waits)
        .containsExactly(new PendingWait(PendingWait.Kind.PUBLISHER, 0, TAG, -1, 1, 0));

    network.pass(Duration.ofSeconds(60));
    assertThat(warnings).singleElement().asString().contains("tag 1", "is idle", "sendEach");

    idle.end(null);
    network.settle();
    assertThat(behind).isCompletedWithValue(null);
  }

  @Test
  void aSendPassesAnIdlePublisherThatSharesItsTag() {
    TestSource idle = new TestSource(gate, TAG, false).add(0, 1, 10);
    network.settle();
    var _ = TestNetwork.send(gate, 0, TAG, message(1, 20_000));
    network.pass(Duration.ofSeconds(60));
    idle.add(2, 1, 10).end(null);
    network.settle();

    assertThat(numbers(taker.messages)).containsExactly(0, 1, 2);
    assertThat(idle.outcome).isCompletedWithValue(null);
    assertThat(warnings).isEmpty();
  }

  @Test
  void publishersThatShareATagEachKeepTheirOrderWhenOneIsCancelled() {
    for (long seed = 0; seed < 60; seed++) {
      open(seed, 1);
      SplittableRandom random = new SplittableRandom(seed);
      List<TestSource> sources =
          IntStream.range(0, 4).mapToObj(_ -> new TestSource(gate, TAG, false)).toList();
      int cancelAt = random.nextInt(20);
      for (int number = 0; number < 20; number++) {
        for (int i = 0; i < sources.size(); i++) {
          sources.get(i).add(100 * i + number, 1, random.nextInt(4, 30_000));
          taker.request.addDemand(random.nextInt(3));
          network.step(random.nextInt(5));
        }
        if (number == cancelAt) {
          sources.getLast().request.withdraw();
        }
      }
      sources.forEach(source -> source.end(null));
      taker.request.addDemand(80);
      network.pass(Duration.ofMillis(100));

      for (int i = 0; i < sources.size(); i++) {
        int first = 100 * i;
        List<Integer> own =
            numbers(taker.messages).stream().filter(n -> n / 100 == first / 100).toList();
        int count = i < 3 ? 20 : own.size();
        assertThat(own)
            .as("seed %d", seed)
            .isEqualTo(IntStream.range(first, first + count).boxed().toList());
      }
      assertThat(sender.counter("sends.pending")).as("seed %d", seed).isZero();
    }
  }

  private void open(long seed, long demand) {
    network = new TestNetwork(seed);
    sender = network.open();
    Host receiver = network.open("tag.window", "32k");
    gate = sender.gate(receiver);
    taker = new Taker(receiver.engine.select(0, TAG, -1), demand);
  }
}
