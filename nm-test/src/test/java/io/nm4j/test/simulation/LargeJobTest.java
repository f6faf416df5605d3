package io.nm4j.test.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.NodeUrl;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Ranks that all dial at once, with default settings, on devices whose control calls take time. */
class LargeJobTest {
  private static final double MIB = 1 << 20;

  private final Cluster cluster = new Cluster(1);

  @AfterEach
  void closeCluster() {
    cluster.close();
  }

  /** {@code -Dranks=N} sets the size. docs/changing/ibverbs.md has the command for 1,024. */
  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void ranksConnectAllToAll() {
    connect(
        Integer.getInteger("ranks", Boolean.getBoolean("full.size") ? 128 : 24), (_, _) -> true);
  }

  @Test
  @Tag("full")
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void aRankConnectsWithAThousandOthersAtOnce() {
    connect(1024, (one, other) -> one == 0 || other == 0);
  }

  private void connect(int size, BiPredicate<Integer, Integer> sends) {
    List<Adapter> adapters =
        Stream.generate(() -> cluster.fabric.add(Profile.CONNECTX_INFINIBAND)).limit(size).toList();
    List<SimulatedNode> ranks =
        adapters.stream().map(adapter -> cluster.node(adapter, SparsePools.on(adapter))).toList();
    List<NodeUrl> urls = ranks.stream().map(rank -> rank.node.url()).toList();
    cluster.run(Duration.ofSeconds(3));
    cluster.allowEvents(Long.MAX_VALUE);
    long start = cluster.fabric.now();
    AtomicInteger pending = new AtomicInteger();
    AtomicInteger failed = new AtomicInteger();
    byte[] message = new byte[8];
    for (int own = 0; own < size; own++) {
      ranks.get(own).node.receive(1).subscribe(_ -> pending.decrementAndGet(), _ -> {});
      // Every rank begins with rank 0, which is the order that is hardest on it.
      for (int other = 0; other < size; other++) {
        if (other != own && sends.test(own, other)) {
          pending.incrementAndGet();
          ranks
              .get(own)
              .node
              .gate(urls.get(other))
              .send(1, message)
              .subscribe(null, _ -> failed.incrementAndGet());
        }
      }
    }

    cluster.await(Duration.ofSeconds(30), () -> pending.get() == 0 || failed.get() > 0);

    assertThat(failed).hasValue(0);
    var locked = adapters.stream().mapToLong(Adapter::lockedBytes).summaryStatistics();
    System.out.printf(
        Locale.ROOT,
        "simulated: %d ranks connected in %.1f s; each locks from %.1f to %.1f MiB, %.1f on average%n",
        size,
        (cluster.fabric.now() - start) / 1e9,
        locked.getMin() / MIB,
        locked.getMax() / MIB,
        locked.getAverage() / MIB);
    assertThat(ranks).allMatch(rank -> rank.counter("connections.failed") == 0);
    // 32 KiB for each queue pair, and as much again for the growth of the receive pool.
    assertThat(locked.getMax()).isLessThan((12L << 20) + size * (64L << 10));
  }
}
