package io.nm4j.integration.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nm4j.integration.contract.Ballast;
import io.nm4j.integration.contract.ChildClassPath;
import io.nm4j.integration.jobs.Command;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.LoopbackFabric;
import io.nm4j.verbs.Device;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The software HCA keeps its packets on the heap, so it cannot outlast a full one. */
@EnabledOnOs(OS.LINUX)
@Tag("full")
class DeviceInFullHeapTest {
  private static final String THREAD = "nm4j-soft-hca-";

  @Test
  void aDeviceThatRanOutOfHeapReportsItsFailureOnceThereIsRoom() throws Exception {
    List<String> words =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx24m",
            "-XX:+UseSerialGC",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            ChildClassPath.VALUE,
            DeviceInFullHeapTest.class.getName());

    assertThat(Command.run(Path.of("."), words).succeeded().out()).isEqualTo("DEVICE_FATAL\n");
  }

  public static void main(String[] arguments) throws IOException {
    try (Device device = new LoopbackFabric(Profile.ROCE).open(LoopbackFabric.DEVICE);
        DatagramChannel sender = DatagramChannel.open()) {
      sender.connect(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), portOfDevice()));
      ByteBuffer packet = ByteBuffer.allocateDirect(8);
      // These calls are linked now, since that takes heap.
      send(sender, packet, 1);

      Ballast.fill();
      send(sender, packet, 100);
      Ballast.release();

      System.out.println(await().until(device::nextEvent, Objects::nonNull).type());
    }
  }

  private static int portOfDevice() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.startsWith(THREAD))
        .mapToInt(name -> Integer.parseInt(name.substring(THREAD.length())))
        .findAny()
        .orElseThrow();
  }

  private static void send(DatagramChannel sender, ByteBuffer packet, int count) {
    try {
      for (int i = 0; i < count; i++) {
        sender.write(packet.clear());
        LockSupport.parkNanos(20_000_000);
      }
    } catch (IOException | OutOfMemoryError refused) {
      // The device has closed its socket, and now tries to report that.
      LockSupport.parkNanos(1_000_000_000);
    }
  }
}
