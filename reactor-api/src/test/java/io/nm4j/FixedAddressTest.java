package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.eventually;
import static io.nm4j.Pair.number;
import static io.nm4j.ServiceTest.echo;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.wire.Contact;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

class FixedAddressTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final int TCP_HELLO_BYTES = 16;
  private static final String SECRET = "correct horse battery staple";

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final int port = freePort();

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  @ParameterizedTest
  @CsvSource({"'shm,tcp', '', shm", "tcp, '', tcp", "'shm,tcp', " + SECRET + ", shm"})
  void aFixedAddressLeadsToTheBestDriverThatBothHave(String drivers, String secret, String best) {
    server("secret", secret);
    Node client = node("drivers", drivers, "secret", secret);
    Connection connection = assertServed(client.connect("nm4j://localhost:" + port + "/echo"));
    assertThat(connection.gate().driver()).isEqualTo(best);
    assertThat(assertServed(client.connect(address(port))).gate()).isSameAs(connection.gate());
  }

  @Test
  void aRetryFindsARestartedServer() {
    Node first = server("secret", SECRET);
    Mono<Connection> call = node("secret", SECRET).connect(address(port));
    Connection old = assertServed(call);
    first.close();
    old.onClose().block(PATIENCE);
    assertThatThrownBy(() -> call.block(PATIENCE))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("cannot connect to nm4j://127.0.0.1:" + port);

    CompletableFuture<Connection> retried =
        call.retryWhen(Retry.fixedDelay(3000, Duration.ofMillis(20))).toFuture();
    server("secret", SECRET);
    assertThat(assertServed(Mono.fromFuture(retried)).gate()).isNotSameAs(old.gate());
  }

  @Test
  void manyCallsAtOnceAllConnectOnOneGate() {
    server();
    Node client = node();
    Mono<Connection> call = client.connect(address(port));
    assertThat(Flux.range(0, 1000).flatMap(_ -> call, 1000).count().block(PATIENCE))
        .isEqualTo(1000);
    assertThat(client.gates()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "right, wrong, the secret is not that node's",
    "right, '', that node needs a secret",
    "'', unasked, the secret is not that node's"
  })
  void anotherSecretGetsNoGateAndTheServerKeepsServing(String right, String wrong, String reason) {
    Node server = server("secret", right);
    assertThatThrownBy(() -> node("secret", wrong).connect(address(port)).block(PATIENCE))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining(reason);
    assertThat(server.gates()).isEmpty();
    assertServed(node("secret", right).connect(address(port)));
  }

  @Test
  void aWrongTokenGetsNoGateAndTheServerKeepsServing() {
    Node server = server("secret", SECRET);
    Contact real = server.url().contact();
    NodeUrl guess =
        new NodeUrl(new Contact(real.id(), new byte[16], Map.of("tcp", real.address("tcp"))));
    assertThatThrownBy(() -> node("secret", SECRET).connect(guess, "echo").block(PATIENCE))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("token");
    assertThat(server.gates()).isEmpty();
    assertServed(node().connect(server.url(), "echo"));
  }

  @Test
  void aNodeWithNoFixedPortAndNoSecretIsReachedOnlyByItsUrl() {
    byte[] tcp = node().url().contact().address("tcp");
    int any = ByteBuffer.wrap(tcp).order(ByteOrder.LITTLE_ENDIAN).getChar(tcp.length - 2);
    assertThatThrownBy(() -> node().connect(address(any)).block(PATIENCE))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("only its URL");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", SECRET})
  void aRecordingShowsNoSecretAndItsReplayGetsNoGate(String secret) throws Exception {
    Node server = server("secret", secret);
    Wiretap tap = keep(new Wiretap(port));
    Node client = node("secret", secret, "drivers", "tcp");
    assertServed(client.connect(address(tap.port())));
    client.close();
    eventually(() -> server.gates().isEmpty());

    // A forwarded address has one connection, for the look-up and then for the gate.
    assertThat(tap.fromCallers).hasSize(1);
    Stream.concat(tap.fromCallers.stream(), tap.toCallers.stream())
        .forEach(
            recording ->
                assertThat(recording.toString(ISO_8859_1))
                    .doesNotContain(SECRET, "nm4j:1:", token(server), token(client)));
    replay(tap.fromCallers.getFirst().toByteArray());

    eventually(() -> server.counters().get("links.refused") == 1);
    assertThat(server.counters()).containsEntry("visitors.admitted", 1L);
    assertThat(server.gates()).isEmpty();
    assertServed(node("secret", secret).connect(address(port)));
  }

  @Test
  void aLinkThatProvesNothingIsDroppedInTime() throws Exception {
    Node server = server("secret", SECRET, "peer.timeout", "2s");
    awaitHangUp(silentLink(1));
    eventually(() -> server.counters().get("links.refused") == 1);
  }

  @Test
  void pastTheCapTheOldestUnprovenLinkMakesWay() throws Exception {
    Node server = server("secret", SECRET, "peer.timeout", "1h");
    Socket oldest = silentLink(0);
    for (int link = 1; link <= 1024; link++) {
      silentLink(link);
    }
    awaitHangUp(oldest);
    eventually(() -> server.counters().get("links.refused") == 1);
    assertServed(node("secret", SECRET).connect(address(port)));
  }

  @Test
  void aSilentPortFailsTheCallInTimeOrWhenTheNodeCloses() throws Exception {
    ServerSocket silent = keep(new ServerSocket(0, 50, LOOPBACK));
    Node patient = node("peer.timeout", "1h");
    CompletableFuture<Connection> call = patient.connect(address(silent.getLocalPort())).toFuture();
    keep(silent.accept());
    patient.close();
    assertThatThrownBy(call::join).hasCauseInstanceOf(GateClosedException.class);

    Node hasty = node("peer.timeout", "100ms");
    assertThatThrownBy(() -> hasty.connect(address(silent.getLocalPort())).block(PATIENCE))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("no answer within 100 ms");
  }

  @Test
  void aFixedPortOffLoopbackNeedsASecretOrAnOptOut() {
    assertThatThrownBy(() -> server("tcp.address", "0.0.0.0"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("secret", "insecure=true");
    server("tcp.address", "0.0.0.0", "secret", SECRET).close();
    server("tcp.address", "0.0.0.0", "insecure", "true").close();
  }

  @Test
  void aCallerWithoutTheTcpDriverIsToldSo() {
    assertThatThrownBy(() -> node("drivers", "shm").connect(address(port)).block(PATIENCE))
        .hasMessageContaining("needs the tcp driver");
  }

  private Node server(String... settings) {
    List<String> all = new ArrayList<>(List.of("tcp.port", String.valueOf(port)));
    all.addAll(List.of(settings));
    Node server = node(all.toArray(String[]::new));
    echo(server);
    return server;
  }

  private Node node(String... settings) {
    NodeConfig config = NodeConfig.defaults().with("drivers", "shm, tcp");
    for (int i = 0; i < settings.length; i += 2) {
      config = config.with(settings[i], settings[i + 1]);
    }
    return keep(Node.open(config));
  }

  private <T extends AutoCloseable> T keep(T resource) {
    opened.push(resource);
    return resource;
  }

  /** Greets the TCP driver, waits for the engine's first packet, and says no more. */
  private Socket silentLink(long id) throws IOException {
    List<Socket> both = new ArrayList<>();
    for (short role = 0; role < 2; role++) {
      ByteBuffer greeting = ByteBuffer.allocate(16).order(ByteOrder.LITTLE_ENDIAN);
      greeting.put("NM4T".getBytes(ISO_8859_1)).putShort((short) 1).putShort(role).putLong(id);
      both.add(keep(new Socket(LOOPBACK, port)));
      both.getLast().getOutputStream().write(greeting.array());
    }
    assertThat(both.getFirst().getInputStream().readNBytes(17)).hasSize(17);
    return both.getFirst();
  }

  private void replay(byte[] bytes) throws IOException {
    Socket socket = keep(new Socket(LOOPBACK, port));
    socket.getOutputStream().write(bytes, 0, TCP_HELLO_BYTES);
    socket.setSoTimeout((int) PATIENCE.toMillis());
    assertThat(socket.getInputStream().readNBytes(TCP_HELLO_BYTES)).hasSize(TCP_HELLO_BYTES);
    socket.getOutputStream().write(bytes, TCP_HELLO_BYTES, bytes.length - TCP_HELLO_BYTES);
    awaitHangUp(socket);
  }

  private static void awaitHangUp(Socket socket) throws IOException {
    socket.setSoTimeout((int) PATIENCE.toMillis());
    try {
      socket.getInputStream().readAllBytes();
    } catch (SocketException reset) {
      // That is a hang-up too.
    }
  }

  private static Connection assertServed(Mono<Connection> call) {
    Connection connection = call.block(PATIENCE);
    Message answer = connection.send(number(42)).then(connection.inbound().next()).block(PATIENCE);
    assertThat(number(answer)).isEqualTo(42);
    return connection;
  }

  private static String token(Node node) {
    return new String(node.url().contact().token(), ISO_8859_1);
  }

  private static String address(int port) {
    return "nm4j://127.0.0.1:" + port + "/echo";
  }

  private static int freePort() {
    try (ServerSocket probe = new ServerSocket(0, 1, LOOPBACK)) {
      return probe.getLocalPort();
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }
}
