package io.nm4j.integration.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.PeerJvm;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Hosts as clusters have them, with one set of settings for all. */
@Tag("full")
class ClusterNetworksTest {
  private final Cluster cluster =
      new Cluster(_ -> Map.of("drivers", "tcp", "tcp.address", "*", "peer.timeout", "60s"), 1);
  private TwoHosts hosts;

  @BeforeEach
  void makeHosts() throws Exception {
    hosts = new TwoHosts();
  }

  @AfterEach
  void close() {
    try (var _ = hosts) {
      cluster.close();
    }
  }

  @Test
  void hostsThatHaveOnlyIpv6Connect() throws Exception {
    for (int host = 0; host < 2; host++) {
      hosts.run(
          host,
          "ip -4 address flush dev veth0 && ip address add 2001:db8::%d/64 dev veth0 nodad"
              .formatted(host + 1));
    }
    assertConnects(peer(0), peer(1));
  }

  @Test
  void aRealInterfaceIsFoundAmongOlderBridgesWithTheSameAddressesOnBothHosts() throws Exception {
    for (int host = 0; host < 2; host++) {
      hosts.run(
          host,
          "ip -4 address flush dev veth0; for b in $(seq 20); do ip link add br$b type veth peer name v$b; ip address add 172.16.$b.1/24 dev br$b; ip link set br$b up; ip link set v$b up; done");
    }
    hosts.addRail("data", "198.51.100.");
    assertConnects(peer(0), peer(1));
  }

  @Test
  void addressesThatLeadNowhereAreRacedAndNotWaitedFor() throws Exception {
    hosts.addRail("data", "198.51.100.");
    hosts.cut();
    PeerJvm caller = peer(0);
    PeerJvm server = peer(1);
    long start = System.nanoTime();

    assertConnects(caller, server);

    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .as("less than a share of the timeout")
        .isLessThan(Duration.ofSeconds(14));
  }

  @Test
  void nodesOfOneHostShareTheRangeThatAFirewallOpens() throws Exception {
    hosts.run(
        1,
        "nft 'table ip wall { chain in { type filter hook input priority 0; tcp flags & (syn | ack) == syn tcp dport != 7000-7001 reject with tcp reset; }; }'");
    String[] settings = {"tcp.port=7000-7001", "tcp.address=absent*,192.0.2.0/24"};
    PeerJvm caller = peer(0, settings);

    assertConnects(caller, peer(1, settings));
    assertConnects(caller, peer(1, settings));
  }

  private PeerJvm peer(int host, String... settings) {
    return cluster.peer(hosts.on(host), List.of(), settings);
  }

  private static void assertConnects(PeerJvm caller, PeerJvm server) {
    caller.run(TwoHostsTest.Describe.class, server.url());
    assertThat(caller.readLine()).startsWith("tcp");
  }
}
