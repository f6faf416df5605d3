package io.nm4j.integration.memory;

import static io.nm4j.integration.contract.Cluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Node;
import io.nm4j.RegisteredBuffer;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.Cluster.Pair;
import io.nm4j.integration.contract.Payloads;
import io.nm4j.integration.contract.WindowContract;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

@Tag("guest")
class SoftRoceMemoryTest {
  @AutoClose
  final Cluster cluster =
      new Cluster(
          node ->
              Map.of(
                  "drivers",
                  "ibverbs",
                  "ib.device",
                  "rxe" + Math.min(node, 1),
                  "peer.timeout",
                  "60s",
                  "spin",
                  "0"),
          1);

  @Test
  void sixtyFourMebibytesMoveBetweenAllocatedBuffersWithNoCopy() {
    int size = 64 << 20;
    Pair pair = cluster.pair();
    try (RegisteredBuffer from = pair.a().allocate(size);
        RegisteredBuffer to = pair.b().allocate(size)) {
      from.segment().copyFrom(MemorySegment.ofArray(Payloads.of(1, size)));

      await(Mono.when(pair.toB().send(1, from.segment()), pair.toA().receiveInto(1, to.segment())));

      assertThat(to.segment().mismatch(from.segment())).isEqualTo(-1);
      assertThat(pair.toB().counters()).containsEntry("bytes.copied", 0L);
      assertThat(pair.toA().counters())
          .containsEntry("bytes.copied", 0L)
          .containsEntry("bytes.direct", (long) size);
    }
  }

  @Test
  void eightNodesAddToOneCounterByTheDevice() {
    Node owner = cluster.node();
    var adders = Stream.generate(cluster::node).limit(8).toList();

    WindowContract.addAndCheck(owner, adders, 500);

    assertThat(adders)
        .allSatisfy(node -> assertThat(node.counters()).containsEntry("access.served", 0L));
  }
}
