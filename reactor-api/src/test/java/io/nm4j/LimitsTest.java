package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Units;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.NodeId;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.LongConsumer;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;
import reactor.util.retry.Retry;

/** Each limit of the API, reached and then passed. These must fit a heap of 64 MiB. */
@Tag("full")
class LimitsTest {
  private static final int PENDING = 131_072;

  @AutoClose final Pair pair = new Pair();

  @Test
  void aMessageOfOneByteOverAGibibyteFailsItsSend(@TempDir Path directory) throws IOException {
    assertRefusedByTheHeap(directory, (1L << 30) + 1, "1 GiB");
  }

  @Test
  void aMessageThatTheHeapCannotHoldFailsItsSend(@TempDir Path directory) throws IOException {
    long heap = Runtime.getRuntime().maxMemory();
    // In a large heap, message.limit comes first.
    assertRefusedByTheHeap(directory, heap + 1, heap < 1 << 30 ? "heap" : "1 GiB");
  }

  @Test
  void aSendOfOneByteOver16KibibytesWaitsForItsReceiver() {
    pair.toB.send(1, new byte[16 << 10]).block(PATIENCE);
    var larger = pair.toB.send(2, new byte[(16 << 10) + 1]).toFuture();
    pair.toA.probe(2).block(PATIENCE);

    assertThat(larger).isNotDone();
    pair.toA.receiveOne(2).block(PATIENCE);
    assertThat(larger).succeedsWithin(PATIENCE);
  }

  @Test
  void aSendPastTheWindowOfItsTagWaits() {
    assertTheNextSendWaits(1, 512);
  }

  @Test
  void aSendPastTheBudgetOfItsGateWaits() {
    assertTheNextSendWaits(16, 4096);
  }

  @Test
  void onePendingSendTooManyFails() {
    assertOneTooManyFails(pair.toB.send(1, new byte[20_000]), "send.limit");
  }

  @Test
  void onePendingAccessTooManyFails() {
    try (RegisteredBuffer buffer = pair.b.allocate(8)) {
      Mono<Long> add = pair.toB.window(buffer.exposeWritable().handle()).fetchAndAdd(0, 1);
      whileBlocked(
          pair.b,
          () -> {
            // So that all of them are refused at once when it wakes.
            pair.b.engine().loop().submit(buffer::close);
            assertOneTooManyFails(add, "send.limit");
          });
      assertThatIllegalStateException()
          .isThrownBy(
              () ->
                  add.retryWhen(
                          Retry.fixedDelay(6000, Duration.ofMillis(10))
                              .filter(LimitExceededException.class::isInstance))
                      .block(PATIENCE));
    }
  }

  @Test
  void oneGateTooManyIsRefused() {
    IntFunction<NodeUrl> nobody =
        n -> new NodeUrl(new Contact(new NodeId(0, n), new byte[16], Map.of()));
    try (Node node = Node.open(NodeConfig.defaults().with("gate.limit", "4096"))) {
      IntStream.range(0, 4096).forEach(n -> node.gate(nobody.apply(n)));

      assertThatThrownBy(() -> node.gate(nobody.apply(-1)))
          .isInstanceOf(LimitExceededException.class)
          .hasMessageContainingAll("4096", "gate.limit");
    }
  }

  @Test
  void aUrlOfOneCharacterTooManyIsRefused() {
    String longest = "nm4j:1:" + "A".repeat((1 << 20) - 7);

    assertThatThrownBy(() -> NodeUrl.parse(longest)).hasMessageContaining("damaged");
    assertThatThrownBy(() -> NodeUrl.parse(longest + "A"))
        .hasMessageContaining("longer than 1048576");
  }

  @Test
  void aServiceNameOfOneByteTooManyIsRefused() {
    String longest = "é".repeat(127) + "x";
    pair.b.listen(longest).subscribe();
    pair.a.connect(pair.b.url(), longest).block(PATIENCE);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> pair.b.listen(longest + "x"))
        .withMessageContainingAll("255", "256");
  }

  @Test
  void oneCallerTooManyForTheBacklogIsRefused() {
    Mono<Connection> call = pair.a.connect(pair.b.url(), "slow");

    StepVerifier.create(pair.b.listen("slow"), 0)
        .then(() -> call.repeat(1023).blockLast(PATIENCE))
        .then(
            () ->
                assertThatThrownBy(() -> call.block(PATIENCE))
                    .isInstanceOf(ConnectionRefusedException.class)
                    .hasMessageContaining("service.backlog"))
        .thenCancel()
        .verify(PATIENCE);
  }

  @Test
  void oneConnectionTooManyOnAGateIsRefused() {
    Mono<Connection> call = pair.a.connect(pair.b.url(), "any");
    pair.toB.send(1, new byte[0]).block(PATIENCE);

    whileBlocked(pair.b, () -> assertOneTooManyFails(call, 65_536, "65536 connections"));
  }

  @Test
  void aSettingJustOutsideItsRangeIsRefusedByName() {
    Pattern range = Pattern.compile("(?:a (number|size|time)|auto or an index) from (.+) to (.+)");
    int ranges = 0;
    for (Setting<?> setting : SettingCatalog.ALL) {
      Matcher ends = range.matcher(setting.type());
      if (ends.matches()) {
        boolean time = "time".equals(ends.group(1));
        ToLongFunction<String> read = time ? text -> Units.duration(text).toNanos() : Units::size;
        LongConsumer set =
            value -> NodeConfig.defaults().with(setting.name(), value + (time ? "ns" : ""));
        for (int end = 2, outward = -1; end <= 3; end++, outward += 2) {
          long outside = read.applyAsLong(ends.group(end)) + outward;
          set.accept(outside - outward);
          assertThatIllegalArgumentException()
              .isThrownBy(() -> set.accept(outside))
              .withMessageContainingAll(setting.name(), setting.type());
        }
        ranges++;
      }
    }
    assertThat(ranges).isGreaterThanOrEqualTo(17);
  }

  /** The source is a file with no blocks, so it takes no memory. */
  private void assertRefusedByTheHeap(Path directory, long size, String limit) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(directory.resolve("holes").toFile(), "rw");
        Arena arena = Arena.ofShared()) {
      MemorySegment source = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, size, arena);
      var next = pair.toA.receiveOne(1).toFuture();

      assertThatThrownBy(() -> pair.toB.send(1, source).block(PATIENCE))
          .isInstanceOf(LimitExceededException.class)
          .hasMessageContainingAll(Long.toString(size), limit);
      pair.toB.send(1, new byte[3]).block(PATIENCE);
      assertThat(next.join().bytes()).hasSize(3);
    }
  }

  /** Each message costs 1 KiB of credit. */
  private void assertTheNextSendWaits(int tags, int kibibytes) {
    byte[] message = new byte[1024 - 128];
    Flux.range(0, kibibytes).concatMap(i -> pair.toB.send(i % tags, message)).blockLast(PATIENCE);
    var next = pair.toB.send(0, message).toFuture();
    eventually(() -> pair.toB.counters().get("credit.stalls") > 0);

    assertThat(next).isNotDone();
    pair.toA.receive(0).subscribe();
    assertThat(next).succeedsWithin(PATIENCE);
  }

  private static void assertOneTooManyFails(Mono<?> operation, String words) {
    assertOneTooManyFails(operation, PENDING, words);
  }

  private static void assertOneTooManyFails(Mono<?> operation, int limit, String words) {
    AtomicInteger failures = new AtomicInteger();
    Consumer<Throwable> count = _ -> failures.incrementAndGet();
    for (int i = 0; i < limit; i++) {
      operation.subscribe(null, count);
    }

    assertThatThrownBy(() -> operation.block(PATIENCE))
        .isInstanceOf(LimitExceededException.class)
        .hasMessageContaining(words);
    assertThat(failures).hasValue(0);
  }

  private static void whileBlocked(Node node, Runnable action) {
    CompletableFuture<Void> blocked = new CompletableFuture<>();
    CompletableFuture<Void> released = new CompletableFuture<>();
    node.engine()
        .loop()
        .submit(
            () -> {
              blocked.complete(null);
              released.join();
            });
    try {
      blocked.join();
      action.run();
    } finally {
      released.complete(null);
    }
  }
}
