package io.nm4j.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import org.junit.jupiter.api.Test;

class GidTest {
  @Test
  void anIpv4AddressIsMapped() {
    Gid gid = Gid.of(InetAddress.ofLiteral("192.0.2.1"));

    assertThat(gid).isEqualTo(new Gid(0, 0x0000ffff_c0000201L)).hasToString("::ffff:192.0.2.1");
    assertThat(gid.isIpv4()).isTrue();
    assertThat(gid.isLinkLocal()).isFalse();
    assertThat(gid.isMulticast()).isFalse();
  }

  @Test
  void prefixesAreRecognised() {
    assertThat(Gid.of(InetAddress.ofLiteral("fe80::1")).isLinkLocal()).isTrue();
    assertThat(Gid.of(InetAddress.ofLiteral("fec0::1")).isLinkLocal()).isFalse();
    assertThat(Gid.of(InetAddress.ofLiteral("ff12::1")).isMulticast()).isTrue();
    assertThat(Gid.of(InetAddress.ofLiteral("239.0.0.1")).isMulticast()).isTrue();
  }
}
