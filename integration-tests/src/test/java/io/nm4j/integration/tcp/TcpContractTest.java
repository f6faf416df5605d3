package io.nm4j.integration.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.DriverContract;
import io.nm4j.integration.contract.HalfOpenContract;
import io.nm4j.integration.contract.Payloads;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.integration.contract.ProcessContract;
import io.nm4j.integration.contract.Programs;
import io.nm4j.integration.contract.ShortageContract;
import java.util.Map;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class TcpContractTest extends DriverContract
    implements ProcessContract, ShortageContract, HalfOpenContract {
  @Override
  protected Map<String, String> settings(int node) {
    return Map.of("drivers", "tcp");
  }

  @Test
  void aStreamThatFillsTheSocketOfAStoppedPeerGoesOnWhenItResumes() {
    // More credit than the kernel has buffers for.
    PeerJvm peer = cluster().peer("tag.window=128m", "gate.budget=128m");
    Node node = cluster().node();
    Gate gate = node.gate(peer.url());
    PeerJvm.echo(gate);
    peer.stop();
    var sent = gate.send(TAG, Payloads.stream(8_000, _ -> 8_001)).toFuture();
    Cluster.awaitThat("the socket is full", () -> node.counters().get("tcp.socket.full") > 0);

    peer.resume();
    peer.run(Programs.Receive.class, node.url(), 8_000, 8_001);

    assertThat(peer.readLine()).isEqualTo("received");
    Cluster.await(Mono.fromFuture(sent));
  }

  /** Untagged, so that a plain build runs it. */
  @Test
  @Override
  @SuppressWarnings("JUnitMethodInvoked")
  public void aBurstStraightAfterConnectingSurvivesAConsumerThatBlocksPastTheTimeout() {
    super.aBurstStraightAfterConnectingSurvivesAConsumerThatBlocksPastTheTimeout();
  }
}
