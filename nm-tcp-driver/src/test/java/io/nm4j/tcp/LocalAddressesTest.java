package io.nm4j.tcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.setting.NetworkFilter;
import io.nm4j.core.setting.Subnet;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalAddressesTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  @Test
  void theDefaultIsLoopbackAlone() throws Exception {
    assertThat(LocalAddresses.resolve(TcpDriver.ADDRESS.parse("", TcpDriver.ADDRESS.fallback())))
        .containsExactly(LOOPBACK);
    assertThat(LocalAddresses.resolve(NetworkFilter.ALL)).containsExactly(LOOPBACK);
  }

  @Test
  void aListKeepsItsOrderAndAnInterfaceGivesItsAddresses() throws Exception {
    String device = NetworkInterface.getByInetAddress(LOOPBACK).getName();
    assertThat(LocalAddresses.resolve(NetworkFilter.parse("127.0.0.9," + device + ",127.0.0.9")))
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
    assertThat(LocalAddresses.resolve(NetworkFilter.parse(device.toUpperCase(Locale.ROOT))))
        .startsWith(LOOPBACK);
  }

  @Test
  void subnetsAndPatternsChooseAmongOwnAddressesAndWhatIsAbsentIsPassedOver() throws Exception {
    for (String value :
        List.of("127.0.0.0/8", "198.51.100.0/24, absent*, 203.0.113.9, 127.0.0.0/8", "l?,!::/0")) {
      assertThat(LocalAddresses.resolve(NetworkFilter.parse(value))).containsExactly(LOOPBACK);
    }
    assertThatThrownBy(() -> LocalAddresses.resolve(NetworkFilter.parse("absent*,lo*,!l*")))
        .hasMessageContainingAll("absent*", "no interface that is up matches");
  }

  @Test
  void aFastCardLeadsAndContainerBridgesFollowTheRest() {
    var bridge = entry("docker0", 2, "172.17.0.1", true, 0);
    var slow = entry("eno1", 3, "192.0.2.1", false, 1_000);
    var virtual = entry("veth9", 4, "10.0.0.1", false, 0);
    var fast = entry("ens5", 40, "198.51.100.1", false, 100_000);

    assertThat(Stream.of(bridge, slow, virtual, fast).sorted(HostInterfaces.BEST_FIRST))
        .containsExactly(fast, slow, virtual, bridge);
  }

  @Test
  void aBondIsAsFastAsItsCardsTogether(@TempDir Path net) throws Exception {
    for (String card : List.of("lower_a", "lower_b")) {
      Files.createDirectories(net.resolve(card).resolve("device"));
      Files.writeString(net.resolve(card).resolve("speed"), "25000\n");
    }
    assertThat(HostInterfaces.megabits(net, 3)).isEqualTo(50_000);
  }

  @Test
  void aPeerIsDialledFirstOnASharedSubnetAndLastAtAnAddressThatIsOursToo() {
    var own =
        List.of(
            entry("eth0", 2, "192.0.2.1", false, 0), entry("docker0", 3, "172.17.0.1", true, 0));
    var peer =
        Stream.of("172.17.0.1", "203.0.113.2", "192.0.2.2")
            .map(ip -> new InetSocketAddress(ip, 1))
            .toList();

    assertThat(EndpointOrder.sort(peer, own)).isEqualTo(peer.reversed());
  }

  @Test
  void aPortRangeIsReadAsPeopleTypeIt() {
    for (String text : List.of("7000-7009", "7000 - 7009", "7000:7009", "7000..7009")) {
      assertThat(PortRange.parse(text)).isEqualTo(new PortRange(7000, 7009));
    }
    for (String text : List.of("7009-7000", "0-9", "7000-", "-1", "1-65536")) {
      assertThatThrownBy(() -> PortRange.parse(text)).isInstanceOf(IllegalArgumentException.class);
    }
  }

  private static HostInterfaces.Entry entry(
      String name, int index, String ip, boolean hostOnly, long megabits) {
    return new HostInterfaces.Entry(
        name, index, new Subnet(InetAddress.ofLiteral(ip), 24), hostOnly, megabits);
  }
}
