package io.nm4j.integration.monitoring;

import static io.nm4j.integration.contract.Cluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

@Tag("full")
class SlowLinkTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  /** The socket buffers take much of the message at once, and need seconds to drain. */
  @Test
  void aPeerBehindABusyLinkIsNotUnresponsive() throws IOException {
    int port = Ports.free();
    try (ServerSocket proxy = new ServerSocket(0, 8, LOOPBACK);
        Cluster cluster =
            new Cluster(_ -> Map.of("drivers", "tcp", "heartbeat.timeout", "1s"), 1)) {
      Thread.ofVirtual().start(() -> serve(proxy, port));
      Node server = cluster.node("tcp.port=" + port);
      server.listen("s").subscribe();
      String address = "nm4j://127.0.0.1:" + proxy.getLocalPort() + "/s";
      Gate gate = await(cluster.node().connect(address)).gate();

      byte[] message = new byte[3 << 20];
      var both = Mono.zip(server.receiveOne(1), gate.send(1, message).thenReturn(true));

      assertThat(await(both).getT1().bytes()).hasSameSizeAs(message);
    }
  }

  private static void serve(ServerSocket proxy, int port) {
    try {
      while (true) {
        Socket caller = proxy.accept();
        Socket server = new Socket(LOOPBACK, port);
        Thread.ofVirtual().start(() -> copySlowly(caller, server));
        Thread.ofVirtual().start(() -> copySlowly(server, caller));
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private static void copySlowly(Socket from, Socket to) {
    byte[] buffer = new byte[16 << 10];
    try (from;
        to) {
      for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
        to.getOutputStream().write(buffer, 0, length);
        Cluster.pause(Duration.ofMillis(25));
      }
    } catch (IOException closed) {
      // The other direction has closed both sockets.
    }
  }
}
