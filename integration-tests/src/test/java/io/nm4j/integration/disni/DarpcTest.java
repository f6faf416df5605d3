package io.nm4j.integration.disni;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.ibm.darpc.DaRPCClientGroup;
import com.ibm.darpc.examples.protocol.RdmaRpcProtocol;
import com.ibm.darpc.examples.protocol.RdmaRpcRequest;
import com.ibm.darpc.examples.protocol.RdmaRpcResponse;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** DaRPC's published programs, with nothing of nm4j but the agent. */
@Tag("guest")
class DarpcTest {
  private static final Path AGENT =
      Path.of("../nm-disni/target/nm-disni-agent.jar").toAbsolutePath();
  private static final int CALLS = 1000;

  @AutoClose private final Fixture fixture = new Fixture();

  @Test
  void itsServerAndClientRunUnmodified() throws Exception {
    assertThat(AGENT)
        .as("the agent, which \"mvn verify\" builds and \"mvn test\" does not")
        .exists();
    Fixture.Program server = java("server.DaRPCServer -a 192.0.2.1 -p 1");
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(1))
        .failFast(() -> assertThat(server.process().isAlive()).as(server.output()).isTrue())
        .until(this::listens);
    long received = Counters.of("rxe0", "rdma_recvs");

    Fixture.Program client =
        java("client.DaRPCClient -a 192.0.2.1 -m batch-stream-take -k " + CALLS);

    assertThat(client.exitStatus()).as(client.output()).isZero();
    // The client prints the number that it was given, whatever happened, so ask the device.
    // It counts the few datagrams of the handshake too.
    assertThat(Counters.of("rxe0", "rdma_recvs") - received)
        .isBetween(2L * CALLS, 2L * CALLS + 100);
    assertRepliesAreRight();
    assertThat(server.output() + client.output()).doesNotContain("Exception", "WARNING");
    assertThat(Files.readString(Path.of("/proc/" + server.process().pid() + "/maps")))
        .contains("librdmacm")
        .doesNotContain("libdisni");
  }

  private void assertRepliesAreRight() throws Exception {
    var group =
        fixture.own(DaRPCClientGroup.createClientGroup(new RdmaRpcProtocol(), 100, 0, 16, 16));
    var endpoint = group.createEndpoint();
    endpoint.getIdPriv().bindAddr(new InetSocketAddress(Fixture.RXE1, 0));
    endpoint.connect(new InetSocketAddress(Fixture.RXE0, 1919), 10_000);
    var stream = endpoint.createStream();
    for (int i = 0; i < 100; i++) {
      RdmaRpcRequest request = new RdmaRpcRequest();
      RdmaRpcResponse response = new RdmaRpcResponse();
      request.setParam(7 * i);
      stream.request(request, response, false).get(60_000, TimeUnit.MILLISECONDS);

      assertThat(response.getName()).isEqualTo(7 * i + 1);
    }
  }

  private boolean listens() throws Exception {
    Fixture.Program ids = fixture.start("rdma", "resource", "show", "cm_id");
    return ids.exitStatus() == 0 && ids.output().matches("(?s).*LISTEN.*:1919.*");
  }

  private Fixture.Program java(String program) throws IOException {
    List<String> jars =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> entry.matches(".*/(disni|darpc|slf4j-api|commons-cli)-[^/]*\\.jar"))
            .toList();
    assertThat(jars).hasSize(5);
    return fixture.start(
        Stream.concat(
                Stream.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-javaagent:" + AGENT,
                    "--enable-native-access=ALL-UNNAMED",
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-cp",
                    String.join(File.pathSeparator, jars)),
                Stream.of(("com.ibm.darpc.examples." + program).split(" ", -1)))
            .toArray(String[]::new));
  }
}
