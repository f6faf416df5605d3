package io.nm4j.integration.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.cli.query.StatusClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProbeLimitTest {
  @Test
  void theNinthProbeIsRefused() throws IOException {
    NodeConfig config = NodeConfig.defaults().with("drivers", "tcp");
    List<StatusClient> probes = new ArrayList<>();
    try (Node target = Node.open(config)) {
      String url = target.url().encode();
      try {
        for (int i = 0; i < 8; i++) {
          probes.add(StatusClient.of(url, config));
          assertThat(probes.getLast().driver()).isEqualTo("tcp");
        }
        assertThatThrownBy(
                () -> {
                  try (StatusClient ninth = StatusClient.of(url, config)) {
                    ninth.driver();
                  }
                })
            .hasMessageContaining("busy with other probes");
      } finally {
        probes.forEach(StatusClient::close);
      }
    }
  }
}
