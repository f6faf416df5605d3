package io.nm4j.tcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.driver.UnusableException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WireTest {
  private static final HexFormat HEX = HexFormat.of();

  @Test
  void aHelloHasTheseBytes() throws Exception {
    TcpHello hello = new TcpHello(1, true, 0x1122334455667788L);
    byte[] bytes = HEX.parseHex("4e4d3454" + "0100" + "0100" + "8877665544332211");

    assertThat(hello.encode().array()).isEqualTo(bytes);
    assertThat(TcpHello.decode(ByteBuffer.wrap(bytes))).isEqualTo(hello);
    assertThatThrownBy(() -> TcpHello.decode(ByteBuffer.allocate(TcpHello.BYTES)))
        .isInstanceOf(ProtocolException.class);
  }

  @Test
  void anAddressHasTheseBytes() throws Exception {
    List<InetSocketAddress> endpoints =
        List.of(
            new InetSocketAddress("192.0.2.1", 0xc001),
            new InetSocketAddress(InetAddress.ofLiteral("::1"), 7));
    byte[] bytes = HEX.parseHex("04c000020101c0" + "10" + "00".repeat(15) + "01" + "0700");

    assertThat(Endpoints.encode(endpoints)).isEqualTo(bytes);
    assertThat(Endpoints.decode(bytes)).isEqualTo(endpoints);
  }

  @Test
  void addressesPastTheLimitAreLeftOut() throws Exception {
    List<InetSocketAddress> endpoints =
        IntStream.rangeClosed(1, 65)
            .mapToObj(port -> new InetSocketAddress("192.0.2.1", port))
            .toList();

    assertThat(Endpoints.decode(Endpoints.encode(endpoints))).isEqualTo(endpoints.subList(0, 64));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "04c00002", "03c000020700", "04c00002010700ff"})
  void aMalformedAddressIsRefused(String hex) {
    assertThatThrownBy(() -> Endpoints.decode(HEX.parseHex(hex)))
        .isInstanceOf(UnusableException.class);
  }
}
