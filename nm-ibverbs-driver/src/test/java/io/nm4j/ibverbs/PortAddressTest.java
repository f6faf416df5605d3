package io.nm4j.ibverbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.udconnect.connect.QueuePairInfo;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.mad.AccessKey;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class PortAddressTest {
  private static final List<PortAddress> PORTS =
      List.of(
          new PortAddress(
              new FabricId(false, GidEntry.Type.ROCE_V2, 0x7fff),
              new ContextAddress(0x0102030405060708L, Gid.ofIpv4(0xc0000201), 0x11, 0, 1024),
              new AccessKey(0x5ec7e7, 2),
              0,
              false,
              List.of(new QueuePairInfo(0xabcdef, 0xfedcba, 16))));

  private final byte[] bytes = PortAddress.encode(PORTS);

  @Test
  void anAddressHasAFixedLayout() throws Exception {
    assertThat(HexFormat.of().formatHex(bytes))
        .isEqualTo(
            "0101"
                + "00027fff"
                + "010203040506070800000000000000000000ffffc00002010000001100000400"
                + "00000000005ec7e70000000000000002"
                + "0001"
                + "10abcdeffedcba");
    assertThat(PortAddress.decode(bytes)).isEqualTo(PORTS);
  }

  @Test
  void anAddressOfAnyOtherLengthIsRefused() {
    for (int length = 0; length < bytes.length + 8; length++) {
      byte[] wrong = Arrays.copyOf(bytes, length);
      if (length != bytes.length) {
        assertThatThrownBy(() -> PortAddress.decode(wrong)).isInstanceOf(UnusableException.class);
      }
    }
  }

  @Test
  void anAddressOfOnePortTooManyIsRefused() throws Exception {
    byte[] tooMany = PortAddress.encode(Collections.nCopies(33, PORTS.getFirst()));

    assertThat(PortAddress.decode(PortAddress.encode(Collections.nCopies(32, PORTS.getFirst()))))
        .hasSize(32);
    assertThatThrownBy(() -> PortAddress.decode(tooMany)).isInstanceOf(UnusableException.class);
  }

  @Test
  void anotherVersionIsNamed() {
    bytes[0] = 9;

    assertThatThrownBy(() -> PortAddress.decode(bytes)).hasMessageContaining("version 9, not 1");
  }

  @Test
  void itsDescriptionLeavesTheKeyOut() {
    assertThat(PORTS.getFirst()).hasToString("GID ::ffff:192.0.2.1 (RoCE v2)");
  }

  @Test
  void attributesTravelInASlotThatIsNoQueuePair() throws Exception {
    PortAddress plain = PORTS.getFirst();
    var ports =
        List.of(
            new PortAddress(
                plain.fabric(),
                plain.context().withGrh(true),
                plain.key(),
                400_000_000_000L,
                true,
                plain.vector()));

    assertThat(HexFormat.of().formatHex(PortAddress.encode(ports)))
        .endsWith("0002" + "03000001000fa0" + "10abcdeffedcba");
    assertThat(PortAddress.decode(PortAddress.encode(ports))).isEqualTo(ports);
  }
}
