package io.nm4j.integration.compatibility;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.Ports;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A node of the release talks with a node of the current build. Two child JVMs serve all the tests,
 * and each test opens fresh nodes in them. {@code -Dinterop=REGEX} picks the cases whose {@code
 * "SCENARIO DRIVER DIALLER"} contains a match.
 */
@Tag("full")
@Timeout(value = 4, unit = MINUTES)
class InteropTest {
  private static final List<String> DRIVERS = List.of("shm", "tcp", "ibverbs");
  private static final String SECRET = "interop-test";
  private static final Map<Version, InteropProcess> PEERS = new EnumMap<>(Version.class);

  /** A failure may leave a child in any state, so the next test gets new ones. */
  @RegisterExtension
  static final AfterEachCallback REPLACE_PEERS_AFTER_FAILURE =
      test -> {
        if (test.getExecutionException().isPresent()) {
          for (Version version : PEERS.keySet()) {
            System.err.printf(
                "%s: the %s peer wrote:%n%s",
                test.getDisplayName(), version, PEERS.get(version).errors());
          }
          stopPeers();
        }
      };

  @BeforeAll
  @Timeout(value = 10, unit = MINUTES)
  static void buildRelease() {
    ReleasedBuild.root();
  }

  @BeforeEach
  void startPeers() throws IOException {
    for (Version version : Version.values()) {
      if (!PEERS.containsKey(version)) {
        PEERS.put(version, new InteropProcess(version));
      }
    }
  }

  @AfterAll
  static void stopPeers() throws IOException {
    for (InteropProcess peer : PEERS.values()) {
      peer.close();
    }
    PEERS.clear();
  }

  static Stream<Arguments> paths() {
    return DRIVERS.stream()
        .flatMap(
            driver -> Stream.of(Version.values()).map(dialler -> Arguments.of(driver, dialler)));
  }

  static Stream<Arguments> scenarios() {
    var wanted = Pattern.compile(System.getProperty("interop", ""));
    return Stream.of(Scenario.values())
        .flatMap(
            scenario -> paths().map(path -> Arguments.of(scenario, path.get()[0], path.get()[1])))
        .filter(test -> wanted.matcher("%s %s %s".formatted(test.get())).find());
  }

  @ParameterizedTest(name = "{0} over {1}, dialled by {2}")
  @MethodSource("scenarios")
  void eachSideSendsToTheOther(Scenario scenario, String driver, Version dialling)
      throws Exception {
    InteropProcess dialler = PEERS.get(dialling);
    InteropProcess acceptor = PEERS.get(dialling.other());
    connect(dialler, acceptor, driver, scenario.settings);

    for (List<InteropProcess> pair :
        List.of(List.of(dialler, acceptor), List.of(acceptor, dialler))) {
      pair.getFirst().start("send " + scenario);
      pair.getLast().run("receive " + scenario);
      pair.getFirst().answer();
    }

    dialler.run("close");
    acceptor.run("await-close");
    acceptor.run("close");
  }

  @ParameterizedTest(name = "over {0}, called by {1}")
  @MethodSource("paths")
  void aServiceAtAFixedAddressEchoesAStream(String driver, Version calling) throws Exception {
    InteropProcess client = PEERS.get(calling);
    InteropProcess server = PEERS.get(calling.other());
    int port = Ports.free();
    // A fixed address is resolved over TCP, whichever driver then carries the messages.
    String drivers = driver + ",tcp";
    server.run(open(drivers, "secret=" + SECRET + " tcp.port=" + port));
    server.run("serve");
    client.run(open(drivers, "secret=" + SECRET));

    assertThat(client.run("call nm4j://127.0.0.1:" + port)).isEqualTo(driver);

    client.run("close");
    server.run("close");
  }

  @ParameterizedTest(name = "over {0}, with the tool of {1}")
  @MethodSource("paths")
  void pingAndStatAreAnswered(String driver, Version asking) throws Exception {
    InteropProcess sender = PEERS.get(asking);
    InteropProcess target = PEERS.get(asking.other());
    String url = connect(sender, target, driver, "");
    sender.run("stall 42");
    target.run("probe 42");

    String overDriver = "\"driver\":\"" + driver + "\"";
    assertThat(ask(asking, driver, url, "ping", "-c", "2", "-i", "0", "-s", "100k"))
        .contains(overDriver, "\"size\":102400")
        .containsPattern("\"roundTripsNs\":\\[\\d+,\\d+]");
    assertThat(ask(asking, driver, url, "stat"))
        .contains(overDriver, "\"gateCount\":1", "\"reason\":\"no-receive\"", "\"tag\":\"42\"")
        .contains("\"messages.received\":1");
    if (driver.equals("ibverbs")) {
      assertThat(ask(asking, driver, url, "ping", "--no-connect", "-c", "1"))
          .contains("\"connected\":false");
      assertThat(ask(asking, driver, url, "stat", "--no-connect"))
          .contains("\"connected\":false", "\"connections\":1,", "\"ack_timeouts\":");
    }

    sender.run("close");
    target.run("close");
  }

  /** The release ignores the setting, and so plays the peer that is only watched. */
  @ParameterizedTest(name = "over {0}, dialled by {1}")
  @MethodSource("paths")
  void anIdlePeerIsNotTakenForAnUnresponsiveOne(String driver, Version dialling) throws Exception {
    InteropProcess dialler = PEERS.get(dialling);
    InteropProcess acceptor = PEERS.get(dialling.other());
    connect(dialler, acceptor, driver, "heartbeat.timeout=2s");

    Cluster.pause(Duration.ofSeconds(4));

    dialler.run("close");
    acceptor.run("await-close");
    acceptor.run("close");
  }

  /** Opens a node in each child and a gate between them, and returns the acceptor's URL. */
  private static String connect(
      InteropProcess dialler, InteropProcess acceptor, String driver, String settings)
      throws Exception {
    dialler.start(open(driver, settings));
    String url = acceptor.run(open(driver, settings));
    dialler.answer();
    assertThat(dialler.run("dial " + url)).isEqualTo(driver);
    assertThat(acceptor.run("accept")).isEqualTo(driver);
    return url;
  }

  /** The timeout is long so that a busy machine cannot make a dial fall back to TCP. */
  private static String open(String drivers, String settings) {
    return "open drivers=" + drivers + " ib.device=soft peer.timeout=50s " + settings;
  }

  private static String ask(Version tool, String driver, String url, String... command)
      throws Exception {
    var arguments = new ArrayList<>(List.of(command));
    arguments.addAll(
        List.of("--json", "--timeout", "50s", "--driver", driver, "--device", "soft", url));
    return tool.tool(List.of(), arguments).succeeded().out();
  }
}
