package io.nm4j.netty;

import static io.nm4j.netty.Recorder.random;
import static io.nm4j.netty.Recorder.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.nm4j.NodeConfig;
import io.nm4j.PeerLostException;
import io.nm4j.bridge.NodeAccess;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What a connected channel does that Netty's suite does not test, or tests with the JDK's sockets.
 */
@ExtendWith(LeakCheck.class)
class ChannelTest {
  private final Ends ends = new Ends();

  @AfterEach
  void close() {
    ends.close();
  }

  @ParameterizedTest
  @EnumSource
  void bothEndsNameTheDriverAndEachOthersAddress(Driver driver) {
    Recorder client = ends.connect(driver.client(), ends.bind(driver.server()).localAddress());
    Recorder child = ends.nextChild();
    assertThat(List.of(client.channel().driver(), child.channel().driver()))
        .containsOnly(driver.driverName());
    assertThat(child.channel().remoteAddress()).isEqualTo(client.channel().localAddress());
    assertThat(child.channel().localAddress()).isEqualTo(client.channel().remoteAddress());
  }

  @ParameterizedTest
  @EnumSource
  void aPeerThatDoesNotReadStopsItsWriterAndNoOtherChannel(Driver driver) {
    SocketAddress server =
        ends.bind(ends.server(driver.config).childOption(ChannelOption.AUTO_READ, false))
            .localAddress();
    Recorder stopped = ends.connect(driver.client(), server);
    Recorder unread = ends.nextChild();
    byte[] large = random(1, 4 << 20);
    ChannelFuture written = stopped.write(large);
    until(() -> stopped.channel().gate().orElseThrow().counters().get("credit.stalls") > 0);

    Recorder other = ends.connect(driver.client(), server);
    Recorder read = ends.nextChild();
    read.channel().config().setAutoRead(true);
    other.write(large).syncUninterruptibly();
    read.expect(large);
    assertThat(other.channel().gate()).isEqualTo(stopped.channel().gate());
    assertThat(written.isDone()).isFalse();
    assertThat(stopped.channel().isWritable()).isFalse();
    assertThat(unread.received()).isZero();

    unread.channel().config().setAutoRead(true);
    unread.expect(large);
    written.syncUninterruptibly();
    until(stopped.channel()::isWritable);
  }

  @Test
  void channelsMoveWhenOthersHaveUsedUpTheBudget() {
    NodeConfig small = Driver.SHM.config.with("tag.window", "64k").with("gate.budget", "64k");
    SocketAddress server =
        ends.bind(ends.server(small).childOption(ChannelOption.AUTO_READ, false)).localAddress();
    byte[] large = random(2, 1 << 20);
    List<Recorder> children = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      var _ = ends.connect(Driver.SHM.client(), server).write(large);
      children.add(ends.nextChild());
    }
    for (Recorder child : children.reversed()) {
      child.channel().config().setAutoRead(true);
      child.expect(large);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aChannelThatHasShutItsOutputStillReads(Driver driver) {
    Recorder client =
        ends.connect(
            driver.client(),
            ends.bind(driver.server().childOption(ChannelOption.ALLOW_HALF_CLOSURE, true))
                .localAddress());
    Recorder child = ends.nextChild();
    client.write(random(3, 100)).syncUninterruptibly();
    client.channel().shutdownOutput().syncUninterruptibly();
    until(() -> child.events.size() == 2);
    child.expect(random(3, 100));
    assertThat(child.events)
        .containsExactly(
            ChannelInputShutdownEvent.INSTANCE, ChannelInputShutdownReadComplete.INSTANCE);
    assertThat(client.channel().isOutputShutdown()).isTrue();
    assertThat(client.channel().isInputShutdown()).isFalse();
    assertThat(client.write(new byte[1]).awaitUninterruptibly().cause())
        .isInstanceOf(ClosedChannelException.class);

    child.write(random(4, 1 << 20)).syncUninterruptibly();
    child.channel().close().syncUninterruptibly();
    client.expect(random(4, 1 << 20));
    client.expectClose();
    assertThat(client.errors).isEmpty();
    assertThat(client.channel().shutdownInput().awaitUninterruptibly().cause())
        .isInstanceOf(ClosedChannelException.class);
  }

  @Test
  void aWriteToAClosedPeerFailsOnlyAfterItsLastBytesAreRead() {
    Recorder client =
        ends.connect(
            Driver.SHM.client().option(ChannelOption.AUTO_READ, false),
            ends.bind(Driver.SHM.server()).localAddress());
    Recorder child = ends.nextChild();
    byte[] answer = random(5, 400_000);
    child.write(answer).syncUninterruptibly();
    child.channel().close().syncUninterruptibly();
    Throwable failure = client.write(new byte[4 << 20]).awaitUninterruptibly().cause();
    assertThat(failure).isInstanceOf(SocketException.class).hasMessageStartingWith("Broken pipe");
    assertThat(client.received()).isEqualTo(answer.length);
    client.expect(answer);
  }

  @ParameterizedTest
  @EnumSource
  void theFailureOfThePeersNodeIsAResetAndItsLoopRecovers(Driver driver) {
    Bootstrap clients = ends.client(driver.config);
    SocketAddress server = ends.bind(ends.server(driver.config)).localAddress();
    Recorder client = ends.connect(clients.clone().option(ChannelOption.AUTO_READ, false), server);
    Recorder child = ends.nextChild();
    child.write(new byte[10]).syncUninterruptibly();
    until(() -> client.channel().gate().orElseThrow().counters().get("bytes.received") >= 20);
    var loop = (IoEventLoop) client.channel().eventLoop();
    LoopNode node =
        loop.register(new ChannelHandle(client.channel()))
            .syncUninterruptibly()
            .getNow()
            .attachment();
    NodeAccess.engine(node.node())
        .executor()
        .submit(
            () -> {
              throw new IllegalStateException("a planted fault");
            });
    child.expectClose();
    client.expectClose();
    assertThat(client.errors).isNotEmpty().hasOnlyElementsOfType(SocketException.class);
    assertThat(child.errors)
        .singleElement()
        .isInstanceOf(SocketException.class)
        .extracting(Throwable::getCause)
        .isInstanceOf(PeerLostException.class);

    ends.connect(clients, server).write(random(6, 10)).syncUninterruptibly();
    ends.nextChild().expect(random(6, 10));
  }

  @ParameterizedTest
  @EnumSource
  void writesThatSucceededArriveAlthoughTheLoopEndsAtOnce(Driver driver) {
    Recorder client =
        ends.connect(ends.client(driver.config), ends.bind(driver.server()).localAddress());
    Recorder child = ends.nextChild();
    client.write(random(7, 2 << 20)).syncUninterruptibly();
    client.channel().eventLoop().shutdownGracefully(0, 30, TimeUnit.SECONDS).syncUninterruptibly();
    child.expect(random(7, 2 << 20));
    child.expectClose();
    assertThat(child.errors).isEmpty();
  }

  @Test
  void aResetReachesTheReaderAlthoughAWriteFailsFirst() {
    Recorder client =
        ends.connect(
            Driver.SHM.client(),
            ends.bind(
                    Driver.SHM
                        .server()
                        .childOption(ChannelOption.AUTO_READ, false)
                        .childOption(ChannelOption.SO_LINGER, 0))
                .localAddress());
    ChannelFuture written = client.write(new byte[4 << 20]);
    until(() -> client.channel().gate().orElseThrow().counters().get("sends.pending") > 0);
    ends.nextChild().channel().close().syncUninterruptibly();
    client.expectClose();
    assertThat(written.awaitUninterruptibly().cause()).isInstanceOf(IOException.class);
    assertThat(client.errors).singleElement().asString().contains("Connection reset by peer");
  }

  @Test
  void autoReadThatIsSetAgainSurvivesAnEarlierClearFromAnotherThread() {
    Recorder client =
        ends.connect(Driver.SHM.client(), ends.bind(Driver.SHM.server()).localAddress());
    var cleared = new CompletableFuture<Boolean>();
    client
        .channel()
        .eventLoop()
        .execute(() -> client.channel().config().setAutoRead(cleared.join()));
    client.channel().config().setAutoRead(false);
    cleared.complete(true);
    ends.nextChild().write(random(11, 10)).syncUninterruptibly();
    client.expect(random(11, 10));
  }

  @Test
  void aReadThatPrecedesTheConnectIsKept() {
    SocketAddress server = ends.bind(Driver.SHM.server()).localAddress();
    Recorder client = new Recorder();
    Channel channel =
        Driver.SHM
            .client()
            .option(ChannelOption.AUTO_READ, false)
            .handler(client)
            .register()
            .syncUninterruptibly()
            .channel();
    channel.read().connect(server).syncUninterruptibly();
    ends.nextChild().write(random(8, 4)).syncUninterruptibly();
    client.expect(random(8, 4));
    channel.close().syncUninterruptibly();
  }

  @Test
  void aChannelReturnsToItsOwnLoopAndMovesToNoOther() {
    Recorder client =
        ends.connect(Driver.SHM.client(), ends.bind(Driver.SHM.server()).localAddress());
    EventLoop home = client.channel().eventLoop();
    client.channel().deregister().syncUninterruptibly();
    ends.nextChild().write(random(9, 1000)).syncUninterruptibly();
    assertThatThrownBy(() -> Driver.SHM.servers.register(client.channel()).sync())
        .hasMessageContaining("incompatible event loop");
    assertThat(client.received()).isZero();
    home.register(client.channel()).syncUninterruptibly();
    client.expect(random(9, 1000));
  }

  @Test
  void tasksAndTimersRunWhileTheLoopStreams() {
    Recorder client =
        ends.connect(Driver.SHM.client(), ends.bind(Driver.SHM.server()).localAddress());
    ends.nextChild().channel().shutdownInput().syncUninterruptibly();
    var stop = new AtomicBoolean();
    var stopped = new CompletableFuture<Boolean>();
    new Object() {
      void writeAgain() {
        var _ =
            client
                .write(new byte[1000])
                .addListener(
                    done -> {
                      if (stop.get() || !done.isSuccess()) {
                        stopped.complete(done.isSuccess());
                      } else {
                        writeAgain();
                      }
                    });
      }
    }.writeAgain();
    EventLoop loop = client.channel().eventLoop();
    var _ = loop.schedule(() -> loop.execute(() -> stop.set(true)), 50, TimeUnit.MILLISECONDS);
    assertThat(stopped).succeedsWithin(Recorder.PATIENCE).isEqualTo(true);
  }

  @ParameterizedTest
  @EnumSource
  void anIdleLoopSleepsOnItsDescriptors(Driver driver) {
    Recorder client =
        ends.connect(ends.client(driver.config), ends.bind(driver.server()).localAddress());
    Thread thread =
        client.channel().eventLoop().submit(Thread::currentThread).syncUninterruptibly().getNow();
    var threads = ManagementFactory.getThreadMXBean();
    long[] last = {-1};
    await()
        .atMost(Recorder.PATIENCE)
        .pollInterval(Duration.ofMillis(100))
        .until(
            () -> {
              long before = last[0];
              last[0] = threads.getThreadCpuTime(thread.threadId());
              return last[0] == before;
            });
    ends.nextChild().write(random(10, 10)).syncUninterruptibly();
    client.expect(random(10, 10));
  }
}
