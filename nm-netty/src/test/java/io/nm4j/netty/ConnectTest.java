package io.nm4j.netty;

import static io.nm4j.netty.Recorder.random;
import static io.nm4j.netty.Recorder.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.nm4j.Gate;
import io.nm4j.NodeConfig;
import io.nm4j.PeerLostException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Binding, connecting, and whom a server admits. */
@ExtendWith(LeakCheck.class)
class ConnectTest {
  private static final NodeConfig PLAIN = Driver.SHM.config;

  private final Ends ends = new Ends();

  @TempDir Path directory;

  @AfterEach
  void close() {
    ends.close();
  }

  @Test
  void aWrongSecretIsRefusedBeforeAnyHandlerIsAdded() {
    SocketAddress server = ends.bind(ends.server(PLAIN.with("secret", "right"))).localAddress();
    assertThatThrownBy(() -> ends.connect(ends.client(PLAIN.with("secret", "wrong")), server))
        .isInstanceOf(ConnectException.class)
        .hasMessageContaining("the secret is not that node's")
        .rootCause()
        .isInstanceOfSatisfying(
            PeerLostException.class, lost -> assertThat(lost.isRefusal()).isTrue());
    assertThatThrownBy(() -> ends.connect(Driver.SHM.client(), server))
        .hasMessageContaining("needs a secret");
    assertThat(ends.children).isEmpty();
    assertThat(ends.connect(ends.client(PLAIN.with("secret", "right")), server).channel().driver())
        .isEqualTo("shm");
  }

  @Test
  void aCallerTriesEachSecretOfItsFile() throws IOException {
    Path ours = Files.writeString(directory.resolve("server"), "old");
    Path theirs = Files.writeString(directory.resolve("client"), "newest\nnew\nold");
    SocketAddress server =
        ends.bind(ends.server(PLAIN.with("secret.file", ours.toString()))).localAddress();
    Bootstrap client = ends.client(PLAIN.with("secret.file", theirs.toString()));
    assertThat(ends.connect(client, server).channel().isActive()).isTrue();
    Files.writeString(ours, "another");
    assertThatThrownBy(() -> ends.connect(client, server))
        .hasMessageContaining("the secret is not that node's");
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm, tcp", "tcp"})
  void tlsChecksTheHostsNameAndTellsWhoCalled(String drivers) throws Exception {
    Path store = Certificates.localhost().toTempKeyStoreFile("changeit".toCharArray()).toPath();
    NodeConfig tls =
        NodeConfig.defaults()
            .with("drivers", drivers)
            .with("tls.keystore", store.toString())
            .with("tls.password", "changeit")
            .with("tls.client.auth", "required");
    int port = ((InetSocketAddress) ends.bind(ends.server(tls)).localAddress()).getPort();
    Bootstrap clients = ends.client(tls);
    assertThatThrownBy(
            () ->
                ends.connect(
                    clients, new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port)))
        .isInstanceOf(ConnectException.class)
        .hasMessageContaining("TLS");
    assertThatThrownBy(
            () -> ends.connect(Driver.SHM.client(), new InetSocketAddress("localhost", port)))
        .hasMessageContaining("the peer requires it");
    assertThat(ends.children).isEmpty();

    Recorder client = ends.connect(clients, new InetSocketAddress("localhost", port));
    Recorder child = ends.nextChild();
    assertThat(child.channel().principal().orElseThrow().getName()).isEqualTo("CN=localhost");
    assertThat(client.channel().principal()).isEqualTo(child.channel().principal());
    client.write(random(1, 1 << 20)).syncUninterruptibly();
    child.expect(random(1, 1 << 20));
  }

  @Test
  void withNoSecretAServerListensOnlyOnLoopback() {
    assertThatThrownBy(() -> ends.bind(Driver.SHM.server(), new InetSocketAddress(7001)))
        .isInstanceOf(BindException.class)
        .hasMessageContaining("insecure=true");
    assertThat(
            ((InetSocketAddress)
                    ends.bind(Driver.SHM.server(), new InetSocketAddress(0)).localAddress())
                .getAddress()
                .isLoopbackAddress())
        .isTrue();
  }

  @Test
  void badSettingsAreNamed() {
    assertThatThrownBy(() -> ends.bind(ends.server(NodeConfig.defaults().with("drivers", "shm"))))
        .hasMessageContaining("need the tcp driver");
  }

  @Test
  void closingAServerFreesItsPortAndLeavesItsChildren() throws InterruptedException {
    EventLoopGroup boss = ends.group(1, PLAIN);
    Channel server =
        ends.bind(
            new ServerBootstrap()
                .group(boss, Driver.SHM.servers)
                .channel(Nm4jServerSocketChannel.class));
    Recorder client = ends.connect(Driver.SHM.client(), server.localAddress());
    Recorder child = ends.nextChild();
    assertThatThrownBy(() -> ends.bind(Driver.SHM.server(), server.localAddress()))
        .isInstanceOf(BindException.class);
    for (int i = 0; i < 200; i++) {
      Channel again = ends.bind(Driver.SHM.server());
      // An idle loop leaves its selector to a helper thread.
      Thread.sleep(1);
      again.close().syncUninterruptibly();
      ends.bind(Driver.SHM.server(), again.localAddress()).close().syncUninterruptibly();
    }
    boss.shutdownGracefully(0, 30, TimeUnit.SECONDS).syncUninterruptibly();
    assertThatThrownBy(() -> ends.connect(Driver.SHM.client(), server.localAddress()))
        .isInstanceOf(ConnectException.class)
        .hasMessageContaining("refused");
    client.write(random(2, 10)).syncUninterruptibly();
    child.expect(random(2, 10));
  }

  @Test
  void whatIsWrittenAndClosedInTheBacklogArrivesAfterTheAccept() {
    Channel server = ends.bind(Driver.SHM.server().option(ChannelOption.AUTO_READ, false));
    Recorder client =
        ends.connect(ends.client(PLAIN.with("peer.timeout", "60s")), server.localAddress());
    assertThat(client.channel().driver()).isEqualTo("none");
    client.write(random(3, 5000)).syncUninterruptibly();
    var _ = client.channel().eventLoop().shutdownGracefully(0, 30, TimeUnit.SECONDS);
    client.expectClose();
    server.read();
    Recorder child = ends.nextChild();
    child.expect(random(3, 5000));
    child.expectClose();
    assertThat(child.errors).isEmpty();
  }

  @Test
  void aLargeWriteInTheBacklogWaitsForTheAccept() {
    Channel server = ends.bind(Driver.SHM.server().option(ChannelOption.AUTO_READ, false));
    Recorder client = ends.connect(Driver.SHM.client(), server.localAddress());
    ChannelFuture written = client.write(random(4, 1 << 20));
    server.read();
    ends.nextChild().expect(random(4, 1 << 20));
    written.syncUninterruptibly();
  }

  @Test
  void aServerOfAnotherProtocolIsNamedAsThat() throws Exception {
    try (var other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      ChannelFuture connect =
          Driver.SHM.client().handler(new Recorder()).connect(other.getLocalSocketAddress());
      try (Socket caller = other.accept()) {
        caller.getOutputStream().write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(UTF_8));
        assertThat(connect.await().cause())
            .isInstanceOf(ConnectException.class)
            .hasMessageContaining("no Nm4jServerSocketChannel answered");
      }
    }
  }

  @Test
  void aSilentServerTimesOutUnlessTheConnectIsCancelled() throws Exception {
    try (var silent = new ServerSocket(0, 2, InetAddress.getLoopbackAddress())) {
      Bootstrap hasty = Driver.SHM.client().option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 100);
      assertThatThrownBy(() -> ends.connect(hasty, silent.getLocalSocketAddress()))
          .isInstanceOf(ConnectTimeoutException.class);
      silent.accept().close();
      ChannelFuture connect =
          Driver.SHM.client().handler(new Recorder()).connect(silent.getLocalSocketAddress());
      try (Socket caller = silent.accept()) {
        assertThat(caller.getInputStream().readNBytes(16))
            .asString(UTF_8)
            .isEqualTo("NM4J/1 CALL \r\n\r\n");
        assertThat(connect.cancel(false)).isTrue();
        assertThat(caller.getInputStream().read()).isEqualTo(-1);
      }
    }
  }

  @Test
  void callersOfAnotherProtocolAreDroppedAndMakeNoChannel() throws IOException {
    var server =
        (InetSocketAddress)
            ends.bind(ends.server(PLAIN.with("peer.timeout", "200ms"))).localAddress();
    for (String text : List.of("GET / HTTP/1.1\r\n", "", "NM4J/1 CALL \r\n\r\nsixteen bytes!!!")) {
      try (var stranger = new Socket(server.getAddress(), server.getPort())) {
        stranger.getOutputStream().write(text.getBytes(UTF_8));
        assertThat(stranger.getInputStream().readAllBytes())
            .asString(UTF_8)
            .isEqualTo(text.startsWith("NM4J") ? "NM4J/1 READY\r\n\r\n" : "");
      }
    }
    assertThat(ends.children).isEmpty();
  }

  /** The proxy is made of Netty's NIO channels, on an nm4j loop. */
  @Test
  void tcpTakesNoPathButTheForwardedPort() {
    SocketAddress server = ends.bind(Driver.TCP.server()).localAddress();
    EventLoopGroup group = ends.group(1, PLAIN);
    var forwarded = new AtomicLong();
    Channel proxy =
        new ServerBootstrap()
            .group(group)
            .channel(NioServerSocketChannel.class)
            .childOption(ChannelOption.AUTO_READ, false)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel front) {
                    ChannelFuture back =
                        new Bootstrap()
                            .group(group)
                            .channel(NioSocketChannel.class)
                            .handler(new Forward(front, forwarded))
                            .connect(server);
                    front.pipeline().addLast(new Forward(back.channel(), forwarded));
                    var _ = back.addListener(_ -> front.config().setAutoRead(true));
                  }
                })
            .bind(Ends.ANY_PORT)
            .syncUninterruptibly()
            .channel();
    try (Ends caller = new Ends()) {
      caller
          .connect(caller.client(Driver.TCP.config), proxy.localAddress())
          .write(random(5, 1 << 20))
          .syncUninterruptibly();
      ends.nextChild().expect(random(5, 1 << 20));
    }
    assertThat(forwarded).hasValueGreaterThan(1 << 20);
  }

  @ParameterizedTest
  @EnumSource(names = {"SHM", "TCP"})
  void manyCallersAtOnceSpreadOverTheLoopsAndTheirNodes(Driver driver) {
    int count = Boolean.getBoolean("full.size") ? 1500 : 300;
    NodeConfig patient = driver.config.with("peer.timeout", "60s");
    var servers =
        new ServerBootstrap().group(ends.group(2, patient)).channel(Nm4jServerSocketChannel.class);
    SocketAddress server = ends.bind(servers).localAddress();
    Bootstrap clients = ends.client(patient).option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0);
    Stream.generate(() -> clients.clone().handler(new Recorder()).connect(server))
        .limit(count)
        .toList()
        .forEach(ChannelFuture::syncUninterruptibly);
    until(() -> ends.children.size() == count);
    Map<EventLoop, Set<Gate>> gates =
        ends.children.stream()
            .map(Recorder::channel)
            .collect(
                Collectors.groupingBy(
                    Channel::eventLoop,
                    Collectors.mapping(child -> child.gate().orElseThrow(), Collectors.toSet())));
    assertThat(gates.values())
        .hasSize(2)
        .doesNotHaveDuplicates()
        .allSatisfy(ofOneLoop -> assertThat(ofOneLoop).hasSize(1));
  }

  @Test
  void bothEndsMayShareALoop() {
    ServerBootstrap server = ends.server(PLAIN);
    Recorder client =
        ends.connect(
            new Bootstrap().group(server.config().group()).channel(Nm4jSocketChannel.class),
            ends.bind(server).localAddress());
    client.write(random(6, 2 << 20)).syncUninterruptibly();
    ends.nextChild().expect(random(6, 2 << 20));
    assertThat(client.channel().driver()).isEqualTo("self");
  }

  private static final class Forward extends ChannelInboundHandlerAdapter {
    private final Channel to;
    private final AtomicLong bytes;

    Forward(Channel to, AtomicLong bytes) {
      this.to = to;
      this.bytes = bytes;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      bytes.addAndGet(((ByteBuf) message).readableBytes());
      var _ = to.writeAndFlush(message);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      var _ = to.close();
    }
  }
}
