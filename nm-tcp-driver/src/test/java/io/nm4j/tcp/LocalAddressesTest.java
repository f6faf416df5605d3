package io.nm4j.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class LocalAddressesTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  @Test
  void theDefaultIsLoopbackAlone() throws Exception {
    assertThat(LocalAddresses.resolve(TcpDriver.ADDRESS.parse("", TcpDriver.ADDRESS.fallback())))
        .containsExactly(LOOPBACK);
    assertThat(LocalAddresses.resolve(List.of())).containsExactly(LOOPBACK);
  }

  @Test
  void aListKeepsItsOrderAndAnInterfaceGivesItsAddresses() throws Exception {
    String device = NetworkInterface.getByInetAddress(LOOPBACK).getName();
    assertThat(LocalAddresses.resolve(List.of("127.0.0.9", device, "127.0.0.9")))
        .startsWith(InetAddress.ofLiteral("127.0.0.9"), LOOPBACK)
        .doesNotHaveDuplicates();
  }

  @Test
  void aWildcardIsAdvertisedAsRealAddressesWithLoopbackLast() throws Exception {
    List<InetAddress> advertised = LocalAddresses.advertised(InetAddress.ofLiteral("0.0.0.0"));
    assertThat(advertised).allMatch(ip -> ip instanceof Inet4Address && !ip.isAnyLocalAddress());
    assertThat(advertised.getLast().isLoopbackAddress()).isTrue();
  }

  @Test
  void anInterfaceIsFoundInAnyLetterCase() throws Exception {
    String device = NetworkInterface.getByInetAddress(LOOPBACK).getName();
    assertThat(LocalAddresses.resolve(List.of(device.toUpperCase(Locale.ROOT))))
        .startsWith(LOOPBACK);
  }
}
