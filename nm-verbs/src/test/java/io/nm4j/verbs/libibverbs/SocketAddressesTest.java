package io.nm4j.verbs.libibverbs;

import static io.nm4j.ffi.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@EnabledOnOs(OS.LINUX)
class SocketAddressesTest {
  @ParameterizedTest
  @CsvSource({
    "192.0.2.1, 0200c001c00002010000000000000000",
    "2001:db8::1, 0a00c0010000000020010db800000000000000000000000100000000",
    "fe80::1%7, 0a00c00100000000fe80000000000000000000000000000107000000"
  })
  void anAddressHasTheKernelsBytesAndComesBack(String host, String bytes) {
    InetSocketAddress address = new InetSocketAddress(InetAddress.ofLiteral(host), 0xc001);
    try (Arena arena = Arena.ofConfined()) {
      long pointer = SocketAddresses.write(arena, address);

      assertThat(MEMORY.asSlice(pointer, bytes.length() / 2).toArray(JAVA_BYTE))
          .isEqualTo(HexFormat.of().parseHex(bytes));
      assertThat(SocketAddresses.read(pointer)).hasToString(address.toString());
    }
  }

  @Test
  void anUnresolvedNameIsRefusedByName() {
    InetSocketAddress address = InetSocketAddress.createUnresolved("nowhere.invalid", 1);

    assertThatThrownBy(() -> SocketAddresses.write(Arena.ofAuto(), address))
        .hasMessage("cannot find the address of nowhere.invalid");
  }
}
