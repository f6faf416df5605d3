package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Contract.TAG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.Payloads;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.integration.contract.PeerProgram;
import io.nm4j.integration.contract.Programs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("full")
class TwoHostsTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /** For the news to pass through two JVMs on a loaded machine. */
  private static final Duration REPORTING = Duration.ofSeconds(2);

  private final Cluster cluster =
      new Cluster(
          _ ->
              Map.of(
                  "peer.timeout", TIMEOUT.toSeconds() + "s",
                  "tcp.address", "0.0.0.0",
                  // More than a socket holds, so that a stopped receiver's TCP window closes.
                  "tag.window", "32m",
                  "gate.budget", "32m"),
          1);
  private TwoHosts hosts;
  private PeerJvm sender;
  private PeerJvm receiver;

  @BeforeEach
  void connect() throws Exception {
    hosts = new TwoHosts();
    sender = cluster.peer(hosts.on(0), List.of());
    receiver = cluster.peer(hosts.on(1), List.of());
    sender.run(Describe.class, receiver.url());
    assertThat(sender.readLine())
        .startsWith("tcp")
        .contains("shm=the peer is in network namespace");
  }

  @AfterEach
  void close() {
    cluster.close();
    hosts.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCutPathFailsBothEndsWithinTheTimeout(boolean midStream) throws Exception {
    sender.run(AwaitEnd.class, receiver.url());
    receiver.run(AwaitEnd.class, sender.url());
    if (midStream) {
      startStream();
    }

    hosts.cut();
    long cut = System.nanoTime();

    assertThat(List.of(sender.readLine(), receiver.readLine()))
        .allMatch(line -> line.contains("PeerLostException") && line.contains("timed out"));
    Duration took = Duration.ofNanos(System.nanoTime() - cut);
    System.out.printf("Cut %s: both ends failed in %s%n", midStream ? "mid-stream" : "idle", took);
    assertThat(took).isLessThan(TIMEOUT.plus(REPORTING));
  }

  @ParameterizedTest
  @ValueSource(strings = {"--enable-native-access=ALL-UNNAMED", "--illegal-native-access=deny"})
  void aPathThatDropsOnlyLargePacketsFailsBothEndsWithinTheTimeout(String access) throws Exception {
    PeerJvm source = cluster.peer(hosts.on(0), List.of(access), "drivers=tcp");
    source.run(Describe.class, receiver.url());
    assertThat(source.readLine()).startsWith("tcp");
    source.run(AwaitEnd.class, receiver.url());
    receiver.run(AwaitEnd.class, source.url());

    hosts.dropLargePackets();
    long start = System.nanoTime();
    source.run(Programs.Send.class, receiver.url(), Integer.MAX_VALUE, 8_000);

    assertThat(List.of(source.readLine(), receiver.readLine()))
        .allMatch(line -> line.contains("PeerLostException"))
        .anyMatch(line -> line.contains("MTU"));
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(TIMEOUT.plus(REPORTING));
  }

  @ParameterizedTest
  @ValueSource(strings = {"--enable-native-access=ALL-UNNAMED", "--illegal-native-access=deny"})
  void aPeerThatIsStoppedForTwiceTheTimeoutSurvivesIdleOrMidStream(String access) {
    sender = cluster.peer(hosts.on(0), List.of(access), "drivers=tcp");
    sender.run(Describe.class, receiver.url());
    assertThat(sender.readLine()).startsWith("tcp");
    PeerJvm idle = cluster.peer(hosts.on(1), List.of());
    sender.run(Describe.class, idle.url());
    assertThat(sender.readLine()).startsWith("tcp");
    receiver.run(Programs.Receive.class, sender.url(), 20_000, 8_000);
    idle.stop();
    receiver.stop();
    sender.run(Programs.Send.class, receiver.url(), 20_000, 8_000);
    sender.run(AwaitEnd.class, idle.url());

    Cluster.pause(TIMEOUT.multipliedBy(2));
    receiver.resume();
    idle.resume();

    assertThat(receiver.readLine()).isEqualTo("received");
    assertThat(sender.readLine()).isEqualTo("sent");
    sender.run(Describe.class, idle.url());
    assertThat(sender.readLine()).startsWith("tcp");
  }

  @Test
  void aGateWhoseMtuShrinksGoesOnOverANewConnection() throws Exception {
    sender.run(Describe.class, receiver.url());
    assertThat(sender.readLine()).startsWith("tcp");
    hosts.shrinkMtu();

    receiver.run(Programs.Receive.class, sender.url(), 1_000, 8_000);
    sender.run(Programs.Send.class, receiver.url(), 1_000, 8_000);

    assertThat(receiver.readLine()).isEqualTo("received");
    assertThat(sender.readLine()).isEqualTo("sent");
  }

  private void startStream() {
    sender.run(Programs.Send.class, receiver.url(), Integer.MAX_VALUE, 8_000);
    receiver.run(Consume.class, sender.url());
    assertThat(receiver.readLine()).isEqualTo("flowing");
  }

  static final class Describe implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      await(gate.send(TAG + 1, new byte[0]).then(gate.flush()));
      System.out.println(gate.driver() + " " + gate.unusedDrivers());
    }
  }

  static final class AwaitEnd implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      gate.onClose().subscribe(null, System.out::println, () -> System.out.println("closed"));
    }
  }

  static final class Consume implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      Payloads.checked(gate.receive(TAG), _ -> 8_000)
          .filter(number -> number == 1_000)
          .subscribe(_ -> System.out.println("flowing"), System.out::println);
    }
  }
}
