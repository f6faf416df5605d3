package io.nm4j.integration.verbs;

import static io.nm4j.verbs.QueuePair.Type.RC;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.LoopbackFabric;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Opcode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What is particular to the software HCA on loopback UDP. */
class LoopbackTest {
  /** The socket of a device whose GID is {@code ::ffff:127.1.H.L}. */
  static InetSocketAddress socketOf(End end) {
    return new InetSocketAddress(
        InetAddress.ofLiteral("127.0.0.1"), (int) end.gid().gid().low() & 0xffff);
  }

  @Test
  void strayDatagramsAreCountedAndHarmNothing() throws IOException {
    try (Fixture fixture = SoftHcaConformanceTest.loopback(Profile.ROCE);
        DatagramChannel stray = DatagramChannel.open(StandardProtocolFamily.INET)) {
      Fixture.Connection connection = fixture.connect(RC);
      stray.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));

      for (int length : new int[] {1, 16, 100, 9000}) {
        stray.send(ByteBuffer.wrap(End.bytes(length, length)), socketOf(fixture.b));
      }

      fixture.await("the count", () -> fixture.b.device.counters(1).get("malformed_packets") == 4);
      connection.a().post(fixture.a.request(Opcode.WRITE, 1, 0, 8, fixture.b, 0));
      fixture.expect(fixture.a, 1);
    }
  }

  @Test
  void manyConnectionsFloodOneSocketAndLoseNothing() {
    try (Fixture fixture = SoftHcaConformanceTest.loopback(Profile.ROCE)) {
      fixture.attributes.put(Attribute.PATH_MTU, 4096);
      int size = End.REGION_BYTES;
      byte[] sent = fixture.a.put(0, End.bytes(size, 1));
      List<Fixture.Connection> connections = new ArrayList<>();
      for (int i = 0; i < 32; i++) {
        connections.add(fixture.connect(RC));
      }

      connections.forEach(
          c -> c.a().post(fixture.a.request(Opcode.WRITE, 1, 0, size, fixture.b, 0)));

      connections.forEach(_ -> fixture.expect(fixture.a, 1));
      assertThat(fixture.b.get(0, size)).isEqualTo(sent);
    }
  }

  @Test
  void closingEndsTheThreadEvenWhenInterrupted() {
    Device device = new LoopbackFabric(Profile.ROCE).open("soft");
    String name = "nm4j-soft-hca-" + (device.guid() & 0xffff);
    assertThat(Thread.getAllStackTraces().keySet()).anyMatch(t -> t.getName().equals(name));

    Thread.currentThread().interrupt();
    device.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(Thread.getAllStackTraces().keySet()).noneMatch(t -> t.getName().equals(name));
  }
}
