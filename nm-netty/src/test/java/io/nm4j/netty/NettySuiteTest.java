package io.nm4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.SocketChannel;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.AbstractSocketReuseFdTest;
import io.netty.testsuite.transport.socket.AbstractSocketShutdownOutputByPeerTest;
import io.netty.testsuite.transport.socket.CompositeBufferGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketAddressesTest;
import io.netty.testsuite.transport.socket.SocketAutoReadTest;
import io.netty.testsuite.transport.socket.SocketBufReleaseTest;
import io.netty.testsuite.transport.socket.SocketCancelWriteTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketCloseForciblyTest;
import io.netty.testsuite.transport.socket.SocketConditionalWritabilityTest;
import io.netty.testsuite.transport.socket.SocketConnectTest;
import io.netty.testsuite.transport.socket.SocketConnectionAttemptTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketExceptionHandlingTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketFixedLengthEchoTest;
import io.netty.testsuite.transport.socket.SocketGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketMultipleConnectTest;
import io.netty.testsuite.transport.socket.SocketObjectEchoTest;
import io.netty.testsuite.transport.socket.SocketReadPendingTest;
import io.netty.testsuite.transport.socket.SocketRstTest;
import io.netty.testsuite.transport.socket.SocketSpdyEchoTest;
import io.netty.testsuite.transport.socket.SocketSslClientRenegotiateTest;
import io.netty.testsuite.transport.socket.SocketSslEchoTest;
import io.netty.testsuite.transport.socket.SocketSslGreetingTest;
import io.netty.testsuite.transport.socket.SocketSslSessionReuseTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import io.netty.testsuite.transport.socket.SocketStringEchoTest;
import io.netty.testsuite.transport.socket.SocketTestPermutation;
import io.netty.testsuite.transport.socket.WriteBeforeRegisteredTest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Netty's own socket tests. docs/using/netty.md lists those that cannot apply. */
@ParameterizedClass
@MethodSource("io.nm4j.netty.Driver#forLongSuites")
@ExtendWith(LeakCheck.class)
class NettySuiteTest {
  /** The suite logs each run. */
  private static final Logger SUITE_LOG = Logger.getLogger("io.netty.testsuite");

  private static ServerSocket silent;

  @Parameter Driver driver;

  /** Left alone, the suite's host that never answers would be one on the Internet. */
  @BeforeAll
  static void listenAndNeverAnswer() throws IOException {
    SUITE_LOG.setLevel(Level.SEVERE);
    if (silent == null) {
      silent = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
      System.setProperty("io.netty.testsuite.badHost", silent.getInetAddress().getHostAddress());
      System.setProperty("io.netty.testsuite.badPort", Integer.toString(silent.getLocalPort()));
    }
  }

  /** Some of the tests allow three seconds, which a cold JVM may need to open the nodes. */
  @BeforeEach
  void openNodes() throws InterruptedException {
    var server =
        driver
            .server()
            .childHandler(new Discard())
            .bind(InetAddress.getLoopbackAddress(), 0)
            .sync()
            .channel();
    var client =
        (Nm4jSocketChannel)
            driver.client().handler(new Discard()).connect(server.localAddress()).sync().channel();
    assertThat(client.driver()).isEqualTo(driver.driverName());
    client.close().sync();
    server.close().sync();
  }

  @Sharable
  private static final class Discard extends ChannelInboundHandlerAdapter {}

  @Nested
  class CompositeBufferGatheringWrite extends CompositeBufferGatheringWriteTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  class AutoRead extends SocketAutoReadTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  class BufRelease extends SocketBufReleaseTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  class CancelWrite extends SocketCancelWriteTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  class CloseForcibly extends SocketCloseForciblyTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class ConditionalWritability extends SocketConditionalWritabilityTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  class Connect extends SocketConnectTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class DataReadInitialState extends SocketDataReadInitialStateTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class Echo extends SocketEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class ExceptionHandling extends SocketExceptionHandlingTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class FileRegion extends SocketFileRegionTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class FixedLengthEcho extends SocketFixedLengthEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class GatheringWrite extends SocketGatheringWriteTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class HalfClosed extends SocketHalfClosedTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  class MultipleConnect extends SocketMultipleConnectTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class ObjectEcho extends SocketObjectEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class ReadPending extends SocketReadPendingTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  class Rst extends SocketRstTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class SpdyEcho extends SocketSpdyEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class SslClientRenegotiate extends SocketSslClientRenegotiateTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class SslEcho extends SocketSslEchoTest {
    /** Its 192 cases take long enough with one. */
    @Override
    protected List<ByteBufAllocator> newAllocators() {
      return List.of(ByteBufAllocator.DEFAULT);
    }

    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class SslGreeting extends SocketSslGreetingTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class SslSessionReuse extends SocketSslSessionReuseTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class StartTls extends SocketStartTlsTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  @Tag("full")
  class StringEcho extends SocketStringEchoTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }
  }

  @Nested
  class Addresses extends SocketAddressesTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }

    @Override
    protected void assertAddress(SocketAddress address) {
      assertThat(((InetSocketAddress) address).getPort()).isPositive();
    }
  }

  @Nested
  @Tag("full")
  class ReuseFd extends AbstractSocketReuseFdTest {
    @Override
    protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
      return List.of(driver);
    }

    @Override
    protected SocketAddress newSocketAddress() {
      return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }
  }

  @Nested
  class NotYetConnected extends SocketChannelNotYetConnectedTest {
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return List.of(driver::client);
    }

    @Override
    @Test
    @Disabled("Its server is an NIO channel")
    public void readMustBePendingUntilChannelIsActive(TestInfo info) {}
  }

  @Nested
  @Tag("full")
  class ConnectionAttempt extends SocketConnectionAttemptTest {
    @BeforeEach
    void theSuiteHasReadOurSilentHost() throws ReflectiveOperationException {
      var host = SocketTestPermutation.class.getDeclaredField("BAD_HOST");
      host.setAccessible(true);
      assertThat(host.get(null)).isEqualTo(silent.getInetAddress().getHostAddress());
    }

    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return List.of(driver::client);
    }
  }

  @Nested
  class WriteBeforeRegistered extends WriteBeforeRegisteredTest {
    @Override
    protected List<BootstrapFactory<Bootstrap>> newFactories() {
      return List.of(driver::client);
    }
  }

  @Nested
  class ShutdownOutputByPeer extends AbstractSocketShutdownOutputByPeerTest<SocketChannel> {
    @Override
    protected List<BootstrapFactory<ServerBootstrap>> newFactories() {
      return List.of(driver::server);
    }

    @Override
    protected SocketChannel newSocket() {
      return (SocketChannel)
          driver.client().handler(new Discard()).register().syncUninterruptibly().channel();
    }

    @Override
    protected void connect(SocketChannel socket, SocketAddress address) {
      socket.connect(address).syncUninterruptibly();
    }

    @Override
    protected void write(SocketChannel socket, int data) {
      socket.writeAndFlush(socket.alloc().buffer().writeByte(data)).syncUninterruptibly();
    }

    @Override
    protected void shutdownOutput(SocketChannel socket) {
      socket.shutdownOutput().syncUninterruptibly();
    }

    @Override
    protected void close(SocketChannel socket) {
      socket.close().syncUninterruptibly();
    }
  }
}
