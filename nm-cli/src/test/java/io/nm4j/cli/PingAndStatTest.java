package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.TagPattern;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.cli.query.StatusClient;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.NodeId;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Ping and stat, against nodes in this process. */
class PingAndStatTest {
  private static final Duration PATIENCE = Tool.PATIENCE;

  private final List<Node> nodes = new ArrayList<>();

  @AfterEach
  void closeNodes() {
    nodes.forEach(Node::close);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp", "ibverbs"})
  void pingNamesTheDriverAndLeavesNoTrace(String driver) {
    Node target = open(on(driver));
    List<Message> heard = new CopyOnWriteArrayList<>();
    target.receive(TagPattern.ANY).subscribe(heard::add);

    JsonNode answer =
        ask("ping", driver, target, "--json", "-c", "3", "-i", "0", "-s", "100k").expect(0).json();

    assertThat(answer.get("node").asText()).isEqualTo(id(target));
    assertThat(answer.get("driver").asText()).isEqualTo(driver);
    assertThat(answer.get("roundTripsNs")).hasSize(3).allMatch(time -> time.asLong() > 0);
    assertThat(heard).isEmpty();
    assertThat(target.gates()).isEmpty();
    assertThat(target.counters()).containsEntry("gates", 0L).doesNotContainKey("messages.received");
  }

  @Test
  void statSaysWhichTagWaitsOnWhom() {
    stallEveryWay("shm");
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(strings = {"tcp", "ibverbs"})
  void statSaysWhichTagWaitsOnWhomOver(String driver) {
    stallEveryWay(driver);
  }

  private void stallEveryWay(String driver) {
    Node sender = open(on(driver));
    Node receiver = open(on(driver).with("tag.window", "32k"));
    Gate gate = sender.gate(receiver.url());
    receiver.receive(1).subscribe(null, null, null, _ -> {});
    receiver.gate(sender.url()).receiveOne(4).subscribe(null, _ -> {});
    gate.send(1, Flux.range(0, 1000).map(_ -> new byte[1000])).subscribe(null, _ -> {});
    gate.send(2, new byte[100_000]).subscribe(null, _ -> {});
    gate.send(3, new byte[5]).block(PATIENCE);
    await().atMost(PATIENCE).until(() -> gate.counters().get("credit.stalls") > 0);
    gate.flush().block(PATIENCE);

    JsonNode out = ask("stat", driver, sender, "--json").expect(0).json();
    assertThat(out.get("pid").asLong()).isEqualTo(ProcessHandle.current().pid());
    assertThat(out.get("gates")).hasSize(1);
    assertThat(out.at("/gates/0/peer").asText()).isEqualTo(id(receiver));
    assertThat(out.at("/gates/0/driver").asText()).isEqualTo(driver);
    assertThat(out.at("/gates/0/counters/sends.pending").asLong()).isEqualTo(2);
    assertThat(out.at("/gates/0/stalls"))
        .map(
            stall ->
                stall.get("tag").asText()
                    + " "
                    + stall.get("reason").asText()
                    + " "
                    + stall.get("on").asText())
        .containsExactly("2 rendezvous peer", "1 credit peer");
    assertThat(out.get("ports")).hasSize(driver.equals("ibverbs") ? 1 : 0);

    String from = " from " + id(sender) + ": ";
    assertThat(ask("stat", driver, receiver).expect(0).out())
        .contains("1 gate, 1 stalled")
        .containsPattern("tag 1" + from + "waits on this node with \\d+ messages .*has no demand")
        .contains(
            "tag 2" + from + "waits on this node with 1 message (97.7 KiB): no receive matches")
        .contains("tag 3" + from + "waits on this node with 1 message (5 B): no receive matches")
        .contains("tag 4" + from + "1 receive ready for a message")
        .contains("tag 1 from any gate: 1 receive without demand");
    assertThat(receiver.receiveOne(3).block(PATIENCE).bytes()).as("still there").hasSize(5);
  }

  @Test
  void aSendBehindAnIdlePublisherIsShownWithAdvice() {
    Node receiver = open(on("tcp"));
    Node sender = open(on("tcp"));
    Gate gate = sender.gate(receiver.url());
    gate.send(1, new byte[1]).then(gate.flush()).block(PATIENCE);
    gate.send(1, Flux.<byte[]>never()).subscribe(null, _ -> {});
    gate.send(1, new byte[1]).subscribe(null, _ -> {});

    assertThat(ask("stat", "tcp", sender).expect(0).out())
        .contains("tag 1 to " + id(receiver) + ": waits on this node with 1 send")
        .contains("an idle publisher holds the tag; use sendEach");
    JsonNode stall = ask("stat", "tcp", sender, "--json").expect(0).json().at("/gates/0/stalls/0");
    assertThat(stall.get("reason").asText()).isEqualTo("publisher");
    assertThat(stall.get("on").asText()).isEqualTo("node");
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp", "ibverbs"})
  void aWrongTokenIsRefused(String driver) {
    Contact right = Contact.parse(open(on(driver)).url().encode());
    byte[] token = right.token();
    token[0]++;
    String wrong = new Contact(right.id(), token, Map.of(driver, right.address(driver))).encode();

    for (String command : List.of("ping", "stat")) {
      Call call =
          Call.of(command, "--json", "--driver", driver, "--device", "soft", wrong).expect(1);
      assertThat(call.json().get("ok").asBoolean()).isFalse();
      assertThat(call.json().get("error").asText())
          .contains("refused the URL's token")
          .doesNotContain(HexFormat.of().formatHex(token));
    }
  }

  @Tag("full")
  @Test
  void theManagementAgentsAnswerWithNoConnection() {
    Node target = open(on("ibverbs"));

    assertThat(ask("ping", "ibverbs", target, "--no-connect", "-c", "1").expect(0).out())
        .contains("with no connection", "answer 1 in ");
    JsonNode port =
        ask("stat", "ibverbs", target, "--no-connect", "--json").expect(0).json().at("/ports/0");

    assertThat(port.get("device").asText()).isEqualTo("soft");
    assertThat(port.get("connections").asInt()).isZero();
    assertThat(port.get("counters")).anyMatch(counter -> counter.asLong() > 0);
    assertThat(target.counters().getOrDefault("ibverbs.receives", 0L)).isZero();
    assertThat(ask("stat", "ibverbs", open(on("tcp")), "--no-connect").expect(1).err())
        .contains("only ibverbs can ask with no connection");
  }

  @Tag("full")
  @Test
  void theManagementAgentsIgnoreAWrongKey() {
    Contact right = Contact.parse(open(on("ibverbs")).url().encode());
    byte[] address = right.address("ibverbs");
    address[address.length - 3]++;
    String wrong = right.withAddress("ibverbs", address).encode();

    assertThat(
            Call.of("stat", "--device", "soft", "--no-connect", "--timeout", "500ms", wrong)
                .expect(1)
                .err())
        .contains("did not answer within 500 ms", "the key in the URL");
  }

  @Tag("full")
  @Test
  void aFixedAddressNeedsTheSecret() throws IOException {
    String port;
    try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = Integer.toString(free.getLocalPort());
    }
    Node target = open(NodeConfig.defaults().with("tcp.port", port).with("secret", "sesame"));
    String address = "nm4j://127.0.0.1:" + port;

    // A probe often has the settings of its target.
    assertThat(
            Call.of("ping", "-c", "1", "-Dnm4j.secret=sesame", "-Dnm4j.tcp.port=" + port, address)
                .expect(0)
                .out())
        .contains("node " + id(target) + " over shm");
    Call.of("stat", "-Dnm4j.secret=sesame", address + "/orders").expect(0);
    assertThat(Call.of("ping", "-Dnm4j.secret=barley", address).expect(1).err())
        .contains("the secret is not that node's")
        .doesNotContain("barley");
    assertThat(Call.of("stat", address).expect(1).err()).contains("needs a secret", "NM4J_SECRET");
    assertThat(Call.of("ping", "nm4j://127.0.0.1").expect(2).err()).contains("nm4j://host:port");
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp", "ibverbs"})
  void aBlockedCallbackIsNamedAfterABoundedWait(String driver) {
    Node target = open(on(driver));
    var blocked = new CompletableFuture<Void>();
    var release = new CompletableFuture<Void>();
    target
        .receiveOne(1)
        .subscribe(
            _ -> {
              blocked.complete(null);
              release.join();
            });
    target.gate(target.url()).send(1, new byte[1]).subscribe();
    blocked.join();
    try {
      assertThat(ask("stat", driver, target, "--timeout", "500ms").expect(1).err())
          .contains("within 500 ms", "blocked in a callback", "nm4j-" + id(target));
    } finally {
      release.complete(null);
    }
    ask("ping", driver, target, "-c", "1").expect(0);
    assertThat(target.gates()).hasSize(1);
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp"})
  void aNodeThatHasClosedIsSaidToBeGone(String driver) {
    Node target = open(on(driver));
    target.close();
    assertThat(ask("ping", driver, target).expect(1).err())
        .contains("cannot connect to node " + id(target))
        .doesNotContain("callback");
  }

  @Tag("full")
  @Test
  void aNodeAtItsGateLimitStillAnswersAndListsTheStalledGateFirst() {
    int gates = 5000;
    Node target = open(on("shm").with("gate.limit", Integer.toString(gates)));
    var random = new SplittableRandom(1);
    for (int i = 1; i < gates; i++) {
      var _ =
          target.gate(
              NodeUrl.parse(
                  new Contact(NodeId.random(random), new byte[Contact.TOKEN_BYTES], Map.of())
                      .encode()));
    }
    Node peer = open(on("shm"));
    Gate gate = peer.gate(target.url());
    Flux.range(0, 500)
        .concatMap(tag -> gate.send(tag, new byte[1]))
        .then(gate.flush())
        .block(PATIENCE);

    JsonNode status = ask("stat", "shm", target, "--json").expect(0).json();
    assertThat(status.get("gateCount").asInt()).isEqualTo(gates);
    assertThat(status.get("stalledGateCount").asInt()).isEqualTo(1);
    assertThat(status.get("gates")).hasSize(20);
    assertThat(status.at("/gates/0/peer").asText()).isEqualTo(id(peer));
    assertThat(status.at("/gates/0/stallCount").asInt()).isEqualTo(500);
    assertThat(status.at("/gates/0/stalls")).hasSize(16);
    assertThat(
            ask("stat", "shm", target, "--json", "--gates", "1000").expect(0).json().get("gates"))
        .hasSize(1000);
    assertThat(ask("stat", "shm", target, "--peer", id(peer)).expect(0).out())
        .contains("1 gate to " + id(peer), "and 484 more", "messages.waiting=500");
  }

  @Tag("full")
  @Test
  void aConnectionIsNamedAndIdleOnesAreNotStalls() {
    Node server = open(on("shm").with("tag.window", "32k"));
    Node client = open(on("shm"));
    server.listen("orders").subscribe();
    var _ = client.connect(server.url(), "orders").block(PATIENCE);
    assertThat(ask("stat", "shm", client).expect(0).out())
        .contains("1 gate, 0 stalled")
        .doesNotContain("Receives");

    var second = client.connect(server.url(), "orders").block(PATIENCE);
    second.send(Mono.just(new byte[1000]).repeat(100)).subscribe(null, _ -> {});
    await().atMost(PATIENCE).until(() -> client.counters().get("credit.stalls") > 0);
    assertThat(ask("stat", "shm", client).expect(0).out())
        .contains("connection 2 to " + id(server) + ": waits on the peer");
  }

  @Tag("full")
  @Test
  void onlyEightProbesAreServedAtOnce() throws IOException {
    Node target = open(on("shm"));
    List<StatusClient> probes = new ArrayList<>();
    try {
      for (int i = 0; i < 8; i++) {
        probes.add(StatusClient.of(target.url().encode(), on("shm")));
        assertThat(probes.getLast().driver()).isEqualTo("shm");
      }
      assertThat(ask("ping", "shm", target).expect(1).err()).contains("busy with other probes");
    } finally {
      probes.forEach(StatusClient::close);
    }
    await().atMost(PATIENCE).until(() -> ask("ping", "shm", target, "-c", "1").status() == 0);
  }

  @Tag("full")
  @Test
  void aProbeThatIsKilledIsNoLossToItsTarget(@TempDir Path directory) throws Exception {
    Node target = open(on("shm"));
    try (Tool ping = Tool.start(directory, "ping", "-c", "10000", "-i", "10ms", "-")) {
      // The input stays open, as that of a pipe from a running program does.
      String log = "starting\n12:00 INFO url=\"" + target.url().encode() + "\"\n";
      ping.process.getOutputStream().write(log.getBytes(StandardCharsets.UTF_8));
      ping.process.getOutputStream().flush();
      await().atMost(PATIENCE).until(() -> ping.out().contains("answer 2 in"));
      assertThat(target.gates()).isEmpty();
      assertThat(ping.process.destroyForcibly().waitFor(PATIENCE)).isTrue();
    }
    target.close();
    assertThat(NodeAccess.get().wholeEngine(target).closed()).isCompletedWithValue(null);
  }

  private static NodeConfig on(String driver) {
    return NodeConfig.defaults().with("drivers", driver).with("ib.device", "soft");
  }

  private Node open(NodeConfig config) {
    nodes.add(Node.open(config));
    return nodes.getLast();
  }

  private static String id(Node node) {
    return NodeAccess.get().wholeEngine(node).id().toString();
  }

  private static Call ask(String command, String driver, Node target, String... options) {
    Stream<String> words =
        Stream.of(command, "--driver", driver, "--device", "soft", target.url().encode());
    return Call.of(Stream.concat(words, Stream.of(options)).toArray(String[]::new));
  }
}
