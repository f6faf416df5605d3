package io.nm4j.verbs.libibverbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import java.net.InetAddress;
import java.net.NetworkInterface;
import org.junit.jupiter.api.Test;

class PortFactsTest {
  @Test
  void theRateIsTheWidthTimesTheSpeedOfALane() {
    assertThat(Constants.bitsPerSecond(1, 32)).isEqualTo(25_000_000_000L);
    assertThat(Constants.bitsPerSecond(16, 64)).isEqualTo(100_000_000_000L);
    assertThat(Constants.bitsPerSecond(2, 128)).isEqualTo(400_000_000_000L);
    assertThat(Constants.bitsPerSecond(2, 0)).isZero();
  }

  @Test
  void aGidIsForeignUnlessOurInterfaceOfThatNumberHasItsAddress() throws Exception {
    InetAddress own = InetAddress.ofLiteral("127.0.0.1");
    int loopback = NetworkInterface.getByInetAddress(own).getIndex();
    GidEntry.Type type = GidEntry.Type.ROCE_V2;

    assertThat(GidInterfaces.entry(3, Gid.of(own), type, loopback))
        .isEqualTo(new GidEntry(3, Gid.of(own), type, 96 + 8, false));
    assertThat(GidInterfaces.entry(3, Gid.ofIpv4(0xc0000201), type, loopback).foreign()).isTrue();
    assertThat(GidInterfaces.entry(3, Gid.of(own), type, 1 << 30).foreign()).isTrue();
  }
}
