package io.nm4j.test.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.RegisteredBuffer;
import io.nm4j.softhca.Profile;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;

/** The share of a link that the protocols fill, in virtual time with a round trip of 4 µs. */
class LineRateTest {
  private static final int IN_FLIGHT = 64;
  private final Cluster cluster = new Cluster(1);

  @BeforeEach
  void setLatency() {
    cluster.fabric.setLatency(Duration.ofNanos(2_000));
  }

  @AfterEach
  void closeCluster() {
    cluster.close();
  }

  @ParameterizedTest
  @CsvSource({"100, 64", "100, 1024", "400, 64", "400, 256", "400, 1024", "400, 8192"})
  void aStreamBetweenAllocatedBuffersFillsTheLink(int gigabits, int kibibytes) {
    cluster.hostsStall = false;
    Profile profile = Profile.CONNECTX_ROCE.withGigabits(gigabits);
    SimulatedNode sender = cluster.node(profile);
    SimulatedNode receiver = cluster.node(profile);
    Gate out = sender.gate(receiver);
    Gate in = receiver.gate(sender);
    int size = kibibytes << 10;
    int count = (128 << 20) / size;
    Traffic.send(cluster, sender, receiver, 8);
    try (RegisteredBuffer source = sender.node.allocate(size);
        RegisteredBuffer target = receiver.node.allocate(size)) {
      long start = cluster.fabric.now();

      Traffic.finish(
          cluster,
          List.of(
              Flux.range(0, count)
                  .flatMap(_ -> out.send(2, source.segment()), IN_FLIGHT)
                  .then()
                  .toFuture(),
              Flux.range(0, count)
                  .flatMap(_ -> in.receiveInto(2, target.segment()), IN_FLIGHT)
                  .then()
                  .toFuture()));

      assertThat(share("a stream of " + kibibytes + " KiB", gigabits, (long) count * size, start))
          .isBetween(0.9, 1.0);
      cluster.close();
    }
  }

  @ParameterizedTest
  @CsvSource({"100, 0", "400, 0", "100, 8"})
  void anIncastOfSixtyFourSendersFillsTheLinkWithFewRnrNaks(int gigabits, int lockableMebibytes) {
    Profile profile = Profile.CONNECTX_ROCE.withGigabits(gigabits);
    SimulatedNode receiver =
        cluster.node(
            lockableMebibytes == 0
                ? profile
                : profile.withLockedMemoryLimit((long) lockableMebibytes << 20));
    List<SimulatedNode> senders = Stream.generate(() -> cluster.node(profile)).limit(64).toList();
    senders.forEach(sender -> Traffic.send(cluster, sender, receiver, 8));
    byte[] message = new byte[16_000];
    int each = 256;
    long start = cluster.fabric.now();
    List<CompletableFuture<?>> operations = new ArrayList<>();

    senders.forEach(
        sender ->
            operations.add(
                sender.gate(receiver).send(2, Flux.range(0, each).map(_ -> message)).toFuture()));
    operations.add(receiver.node.receive(2, view -> 0).take(64L * each).then().toFuture());
    cluster.hostsStall = false;
    pauseNowAndThen(receiver, operations.getLast());
    Traffic.finish(cluster, operations);

    long naks = receiver.adapter.counters().get("out_of_buffer");
    double share =
        share(
            "an incast, with " + naks + " RNR NAKs,", gigabits, 64L * each * message.length, start);
    assertThat(share).isBetween(0.85, 1.0);
    assertThat(naks).isLessThan(64 * each / 1000);
  }

  @Test
  void aReceiverThatPausesStopsItsSendersByCreditAndGrowsItsPool() {
    SimulatedNode receiver = cluster.node(Profile.CONNECTX_ROCE);
    List<SimulatedNode> senders =
        Stream.generate(() -> cluster.node(Profile.CONNECTX_ROCE)).limit(4).toList();
    int[] lengths = new int[300];
    Arrays.fill(lengths, 9_000);
    senders.forEach(sender -> Traffic.send(cluster, sender, receiver, lengths));
    long before = receiver.counter("registered.bytes");
    receiver.pause();

    for (SimulatedNode sender : senders) {
      for (int i = 0; i < 200; i++) {
        var _ = sender.gate(receiver).send(3, new byte[8]).toFuture();
        cluster.run(Duration.ofNanos(200_000));
      }
    }
    receiver.resume();
    Traffic.finish(cluster, List.of(receiver.node.receive(3).take(800).then().toFuture()));
    cluster.run(Duration.ofMillis(1));

    assertThat(receiver.adapter.counters()).containsEntry("out_of_buffer", 0L);
    assertThat(senders).allMatch(sender -> sender.counter("sends.no.credit") > 0);
    assertThat(receiver.counter("registered.bytes")).isGreaterThan(before);
  }

  @Test
  void withNoSrqTheFortiethConnectionStreamsAsFastAsTheFirst() {
    cluster.hostsStall = false;
    Profile profile = Profile.NO_SRQ.withGigabits(100);
    SimulatedNode receiver = cluster.node(profile);
    List<SimulatedNode> senders =
        Stream.generate(() -> cluster.node(profile, "ib.memory=1m")).limit(40).toList();
    senders.forEach(sender -> Traffic.send(cluster, sender, receiver, 8));

    long first = nanosToStream(senders.getFirst(), receiver);

    assertThat(nanosToStream(senders.getLast(), receiver)).isLessThan(2 * first);
    assertThat(receiver.adapter.counters()).containsEntry("out_of_buffer", 0L);
  }

  private long nanosToStream(SimulatedNode from, SimulatedNode to) {
    int[] lengths = new int[200];
    Arrays.fill(lengths, 9_000);
    long start = cluster.fabric.now();
    Traffic.send(cluster, from, to, lengths);
    return cluster.fabric.now() - start;
  }

  /** For 200 µs in each 2 ms, as a collector or the kernel might. */
  private void pauseNowAndThen(SimulatedNode node, CompletableFuture<?> until) {
    if (!until.isDone()) {
      cluster.fabric.schedule(1_800_000, node::pause);
      cluster.fabric.schedule(
          2_000_000,
          () -> {
            node.resume();
            pauseNowAndThen(node, until);
          });
    }
  }

  private double share(String what, int gigabits, long bytes, long start) {
    double share = (double) bytes * Byte.SIZE / (cluster.fabric.now() - start) / gigabits;
    System.out.printf(
        Locale.ROOT, "simulated: %s fills %.1f%% of %d Gb/s%n", what, 100 * share, gigabits);
    return share;
  }
}
