package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Contract.TAG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.Payloads;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.integration.contract.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

/** The JDK renews a session's keys after 128 GiB. The peer here does so after 256 KiB. */
@Tag("full")
class TlsKeyUpdateTest {
  private static final int COUNT = 1000;
  private static final int SIZE = 20_000;

  @Test
  void streamsInBothDirectionsKeepTheirLink(@TempDir Path directory) throws IOException {
    Path limits =
        Files.writeString(
            directory.resolve("java.security"),
            "jdk.tls.keyLimits=AES/GCM/NoPadding KeyUpdate 2^18");
    try (var cluster = new Cluster(_ -> Certificates.settings(Certificates.of("server")), 1)) {
      PeerJvm peer = cluster.peer(List.of(), List.of("-Djava.security.properties=" + limits));
      Node node = cluster.node();
      Gate gate = node.gate(peer.url());
      PeerJvm.echo(gate);

      peer.run(Programs.Receive.class, node.url(), COUNT, SIZE);
      peer.run(Programs.Send.class, node.url(), COUNT, SIZE);
      await(
          Mono.when(
              gate.send(TAG, Payloads.stream(COUNT, _ -> SIZE)),
              Payloads.expect(gate.receive(TAG), COUNT, _ -> SIZE)));

      assertThat(List.of(peer.readLine(), peer.readLine()))
          .containsExactlyInAnyOrder("sent", "received");
      assertThat(node.counters().getOrDefault("rails.lost", 0L)).isZero();
    }
  }
}
