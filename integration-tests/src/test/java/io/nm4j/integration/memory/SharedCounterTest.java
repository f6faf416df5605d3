package io.nm4j.integration.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.WindowContract;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharedCounterTest {
  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp", "ibverbs", "ibverbs ibverbs ibverbs shm tcp"})
  void eightNodesAddTenThousandTimesEach(String mix) {
    List<String> drivers = List.of(mix.split(" "));
    try (Cluster cluster = new Cluster(_ -> Map.of("ib.device", "soft", "spin", "0"), 1)) {
      Node owner = cluster.node();
      List<Node> adders =
          IntStream.range(0, 8)
              .mapToObj(i -> cluster.node("drivers=" + drivers.get(i % drivers.size())))
              .toList();

      WindowContract.addAndCheck(owner, adders, 10_000);

      Map<String, Long> first = adders.getFirst().counters();
      assertThat(first.get("access.rdma") > 0).isEqualTo(drivers.contains("ibverbs"));
      assertThat(first.get("access.served") > 0).isEqualTo(!mix.equals("ibverbs"));
    }
  }
}
