package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static io.nm4j.integration.contract.Contract.TAG;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Gate;
import io.nm4j.GateClosedException;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.Payloads;
import io.nm4j.integration.contract.PeerJvm;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

class TcpConnectTest {
  private final Cluster cluster = new Cluster(_ -> Map.of("drivers", "tcp"), 1);
  private final List<Closeable> sockets = new ArrayList<>();

  @AfterEach
  void close() throws IOException {
    for (Closeable socket : sockets) {
      socket.close();
    }
    cluster.close();
  }

  @Test
  void theRightAddressIsFoundBehindASilentOneAndAnotherNodes() throws Exception {
    Node other = cluster.node();
    Node right = cluster.node();
    NodeUrl url =
        Urls.withEndpoints(
            right, address(listen()), Urls.endpoint(other.url()), Urls.endpoint(right.url()));

    exchange(cluster.node("peer.timeout=4s").gate(url), right);

    assertThat(other.counters()).containsEntry("gates", 0L);
  }

  @Test
  void whenNoAddressWorksTheErrorNamesEachAndItsReason() throws Exception {
    ServerSocket silent = listen();
    ServerSocket web = listen();
    ServerSocket newer = listen();
    NodeUrl url = Urls.withEndpoints(cluster.node(), address(web), address(newer), address(silent));
    var sent = cluster.node("peer.timeout=2s").gate(url).send(TAG, new byte[1]).toFuture();
    keep(web.accept()).getOutputStream().write("HTTP/1.1 400 Bad Request".getBytes(US_ASCII));
    keep(newer.accept()).getOutputStream().write(greeting(2, 0, 0));

    assertThatThrownBy(() -> await(Mono.fromFuture(sent)))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContainingAll(
            ":" + web.getLocalPort(),
            "not an nm4j node",
            "version is 2 and ours is 1",
            ":" + silent.getLocalPort(),
            "no answer");
  }

  @Test
  void straysAreClosedAndKeepNoPeerOut() throws Exception {
    Node node = cluster.node("peer.timeout=2s");
    call(node, new byte[0]).close();
    List<Socket> strays =
        List.of(
            call(node, new byte[0]),
            call(node, "GET / HTTP/1.0\r\n".getBytes(US_ASCII)),
            call(node, greeting(1, 0, 1)),
            call(node, greeting(1, 0, 2)),
            call(node, greeting(1, 1, 2)),
            call(node, greeting(1, 0, 3)),
            call(node, greeting(1, 1, 3)));
    strays.get(5).getOutputStream().write(HexFormat.of().parseHex("ffffffffffffff7f"));
    var wrong = cluster.node().gate(Urls.withWrongToken(node)).send(TAG, new byte[1]).toFuture();

    exchange(cluster.node().gate(node.url()), node);

    assertThatThrownBy(() -> await(Mono.fromFuture(wrong))).hasMessageContaining("token");
    for (Socket stray : strays) {
      stray.getInputStream().readAllBytes();
      stray.close();
    }
    assertThat(node.counters()).containsEntry("gates", 1L);
  }

  @Test
  void aNodeThatRestartsOnItsPortGetsNothingThatWasMeantForTheOldOne() {
    Node survivor = cluster.node();
    Node before = cluster.node();
    Gate old = survivor.gate(before.url());
    exchange(old, before);
    var pending = old.send(TAG, new byte[20_000]).toFuture();
    before.close();
    Node after = cluster.node("tcp.port=" + Urls.endpoint(before.url()).getPort());

    assertThatThrownBy(() -> await(Mono.fromFuture(pending)))
        .isInstanceOf(GateClosedException.class);
    assertThatThrownBy(() -> await(survivor.gate(before.url()).send(TAG, new byte[1])))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("may have ended");
    exchange(survivor.gate(after.url()), after);
  }

  @Test
  void aCrowdOfSilentCallersIsCappedAndKeepsNoPeerOut() throws Exception {
    Node node = cluster.node("peer.timeout=1h");
    for (int i = 0; i < 300; i++) {
      call(node, new byte[0]);
    }
    awaitThat("the oldest are dropped", () -> node.counters().get("tcp.strays") == 300 - 256);

    exchange(cluster.node().gate(node.url()), node);
  }

  @Test
  void aNodeListensOnLoopbackAloneUnlessToldOtherwise() {
    byte[] address = Urls.contact(cluster.node().url()).address("tcp");
    assertThat(address).hasSize(7).startsWith(4, 127, 0, 0, 1);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void eachListedAddressIsARouteOnTheGivenPort() throws Exception {
    int port = listen().getLocalPort();
    Node node = cluster.node("tcp.address=127.0.0.2, 127.0.0.3", "tcp.port=" + port);
    InetSocketAddress first = new InetSocketAddress("127.0.0.2", port);
    InetSocketAddress second = new InetSocketAddress("127.0.0.3", port);

    assertThat(node.url().encode()).isEqualTo(Urls.withEndpoints(node, first, second).encode());
    exchange(cluster.node().gate(Urls.withEndpoints(node, second)), node);
  }

  @Test
  void aPortInUseIsRefusedWithTheRemedy() throws Exception {
    int port = listen().getLocalPort();
    assertThatThrownBy(() -> cluster.node("tcp.port=" + port))
        .hasMessageContainingAll("127.0.0.1:" + port, "tcp.port");
  }

  @Test
  void aNodeWithOnlyTcpLoadsNothingNative(@TempDir Path directory) throws Exception {
    Path log = directory.resolve("classes.log");
    List<String> options = List.of("--illegal-native-access=deny", "-Xlog:class+load:file=" + log);
    PeerJvm peer = cluster.peer(List.of(), options);
    PeerJvm.echo(cluster.node().gate(peer.url()));

    assertThat(peer.finish()).isEmpty();
    assertThat(Files.readString(log))
        .contains("io.nm4j.tcp.TcpLink ")
        .doesNotContain("io.nm4j.ffi.Native ", "io.nm4j.ffi.Libc ", "java.lang.foreign.Linker ");
  }

  @Test
  void whereNativeAccessIsDeniedAutoModeUsesTcp() {
    PeerJvm peer = cluster.peer(List.of(), List.of("--illegal-native-access=deny"), "drivers=auto");
    Gate gate = cluster.node("drivers=auto").gate(peer.url());
    PeerJvm.echo(gate);

    assertThat(gate.driver()).isEqualTo("tcp");
  }

  private static void exchange(Gate gate, Node peer) {
    await(gate.send(TAG, Payloads.of(0, 100)));
    await(Payloads.expect(peer.receive(TAG), 1, _ -> 100));
  }

  private static byte[] greeting(int version, int role, int link) {
    return HexFormat.of()
        .parseHex("4e4d3454%02x00%02x00%02x00000000000000".formatted(version, role, link));
  }

  private Socket call(Node node, byte[] words) throws IOException {
    Socket socket = keep(new Socket());
    socket.connect(Urls.endpoint(node.url()));
    socket.setSoTimeout((int) Cluster.PATIENCE.toMillis());
    socket.getOutputStream().write(words);
    return socket;
  }

  private ServerSocket listen() throws IOException {
    ServerSocket server = keep(new ServerSocket(0, 8, InetAddress.getLoopbackAddress()));
    server.setSoTimeout((int) Cluster.PATIENCE.toMillis());
    return server;
  }

  private static InetSocketAddress address(ServerSocket server) {
    return (InetSocketAddress) server.getLocalSocketAddress();
  }

  private <T extends Closeable> T keep(T socket) {
    sockets.add(socket);
    return socket;
  }
}
