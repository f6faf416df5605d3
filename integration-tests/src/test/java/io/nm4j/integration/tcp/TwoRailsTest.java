package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Contract.TAG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.Rail;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.Payloads;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.integration.contract.PeerProgram;
import io.nm4j.integration.contract.Programs;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stream between two network namespaces that two veth pairs join. */
@Tag("full")
class TwoRailsTest {
  private static final int SIZE = 300_000;

  private final Cluster cluster =
      new Cluster(_ -> Map.of("drivers", "tcp", "tcp.address", "veth0,veth1"), 1);
  private TwoHosts hosts;
  private PeerJvm sender;
  private PeerJvm receiver;

  @BeforeEach
  void stream() throws Exception {
    hosts = new TwoHosts();
    hosts.addRail("veth1", "198.51.100.");
    for (String device : List.of("veth0", "veth1")) {
      hosts.run(0, "tc qdisc add dev " + device + " root tbf rate 200mbit burst 64k latency 50ms");
    }
    sender = cluster.peer(hosts.on(0), List.of());
    receiver = cluster.peer(hosts.on(1), List.of());
    receiver.run(CheckStream.class, sender.url());
    sender.run(Programs.Send.class, receiver.url(), Integer.MAX_VALUE, SIZE);
    awaitRails("ACTIVE ACTIVE");
  }

  @AfterEach
  void close() {
    cluster.close();
    hosts.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"veth0", "veth1"})
  void theStreamOutlivesEitherRailAndUsesItAgainWhenItReturns(String device) throws Exception {
    hosts.run(1, "ip link set " + device + " down");
    awaitRails("ACTIVE DOWN");

    hosts.run(1, "ip link set " + device + " up");
    awaitRails("ACTIVE ACTIVE");
  }

  @Test
  void aKilledPeerIsLost() {
    receiver.kill();

    assertThat(sender.readLine()).contains("PeerLostException");
  }

  /** Waits for these states, and then for each active rail to carry more of the stream. */
  private void awaitRails(String states) {
    receiver.run(AwaitRails.class, sender.url(), states);
    assertThat(receiver.readLine()).isEqualTo(states);
    sender.run(AwaitRails.class, receiver.url(), states);
    assertThat(sender.readLine()).isEqualTo(states);
  }

  static final class CheckStream implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      Payloads.checked(gate.receive(TAG), _ -> SIZE).subscribe(null, System.out::println);
    }
  }

  static final class AwaitRails implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      String wanted = String.join(" ", arguments);
      Cluster.awaitThat(wanted, () -> states(gate).equals(wanted));
      for (Rail before : gate.rails()) {
        Cluster.awaitThat(
            "traffic on " + before,
            () ->
                before.state() != Rail.State.ACTIVE
                    || gate.rails().stream()
                        .filter(rail -> rail.localAddress().equals(before.localAddress()))
                        .anyMatch(rail -> bytes(rail) > bytes(before) + 10 * SIZE));
      }
      System.out.println(wanted);
    }

    private static String states(Gate gate) {
      return gate.rails().stream()
          .map(rail -> rail.state().name())
          .sorted()
          .collect(Collectors.joining(" "));
    }

    private static long bytes(Rail rail) {
      return rail.bytesSent() + rail.bytesReceived();
    }
  }
}
