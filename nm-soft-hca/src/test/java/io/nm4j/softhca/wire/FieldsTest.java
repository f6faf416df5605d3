package io.nm4j.softhca.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.verbs.Gid;
import io.nm4j.verbs.QueuePair;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FieldsTest {
  @Test
  void sequenceNumbersCompareAcrossTheWrap() {
    assertThat(Psn.distance(0xfffffe, 1)).isEqualTo(3);
    assertThat(Psn.distance(1, 0xfffffe)).isEqualTo(-3);
    assertThat(Psn.distance(0, 0x7fffff)).isPositive();
    assertThat(Psn.distance(0, 0x800000)).isNegative();
  }

  @Test
  void rnrTimersFollowTheStandardsTable() {
    assertThat(
            IntStream.of(1, 2, 3, 4, 5, 12, 30, 31, 0)
                .mapToLong(code -> Syndrome.notReadyNanos(Syndrome.notReady(code)) / 1000))
        .containsExactly(10L, 20L, 30L, 40L, 60L, 640L, 327_680L, 491_520L, 655_360L);
  }

  @Test
  void anIpv4HeaderEndsTheRoutingHeader() {
    Route route = new Route(0, 0, true, Gid.ofIpv4(0xc0000201), Gid.ofIpv4(0xc0000202));

    assertThat(header(route)).hasSize(80).endsWith("45000038000040004011b6b1c0000201c0000202");
  }

  @Test
  void anInfinibandRoutingHeaderHoldsBothGids() {
    Route route = new Route(1, 2, true, new Gid(0xfe80L << 48, 1), new Gid(0xff12L << 48, 2));

    assertThat(header(route))
        .isEqualTo(
            "60000000001c1b40"
                + "fe800000000000000000000000000001"
                + "ff120000000000000000000000000002");
  }

  private static String header(Route route) {
    Packet datagram = new Packet(route, QueuePair.Type.UD, Operation.SEND_ONLY);
    datagram.payload = new byte[3];
    return HexFormat.of().formatHex(RoutingHeader.of(datagram, new SplittableRandom(1)));
  }
}
