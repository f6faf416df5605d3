package io.nm4j.integration.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Auto mode says why it did without ibverbs, and asking for it by name fails at start. */
@Tag("guest")
class MissingDeviceTest {
  @Test
  void noLibrary() throws Exception {
    assertExplained("mount --bind /dev/null /usr/lib/*/libibverbs.so.1", "libibverbs.so.1");
  }

  @Test
  void noDevice() throws Exception {
    assertExplained("mount -t tmpfs none /dev/infiniband", "no RDMA device");
  }

  @Test
  void portDown() throws Exception {
    Guest.sh(
        "ip link add idle0 type veth peer name idle1; rdma link add rxe9 type rxe netdev idle0");
    try {
      assertThatThrownBy(() -> Node.open(Guest.on("rxe9"))).hasMessageContaining("rxe9:1 is DOWN");
      try (Node node = Node.open(NodeConfig.defaults().with("ib.device", "rxe9"))) {
        assertThat(node.unusedDrivers().get("ibverbs")).contains("rxe9:1 is DOWN");
      }
      try (Node node = Node.open(Guest.on("auto"))) {
        assertThat(Guest.counter(node, "ibverbs.registered.bytes")).isBetween(7L << 20, 8L << 20);
      }
    } finally {
      Guest.sh("rdma link del rxe9; ip link del idle0");
    }
  }

  @Test
  void misspeltDevice() {
    assertThatThrownBy(() -> Node.open(Guest.on("rxe7")))
        .hasMessageContainingAll("rxe7", "rxe0", "rxe1");
    assertThatThrownBy(() -> Node.open(Guest.on("rxe0:2"))).hasMessageContaining("no port 2");
  }

  private static void assertExplained(String hide, String reason) throws Exception {
    try (EchoProcess process =
        new EchoProcess("unshare", "--mount", "sh", "-ec", hide + "; exec \"$@\"", "sh")) {
      assertThat(process.ask("open drivers=ibverbs")).contains("failed", reason);
      assertThat(process.ask("open")).doesNotContain("failed");
      assertThat(process.ask("unused")).contains("ibverbs=", reason);
    }
  }
}
