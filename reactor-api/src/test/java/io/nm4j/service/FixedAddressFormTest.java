package io.nm4j.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FixedAddressFormTest {
  @ParameterizedTest
  @CsvSource({
    "nm4j://host:7000/orders, host, 7000, orders",
    "' NM4J://app_db_1:1/a/b%20c ', app_db_1, 1, a/b c",
    "nm4j://[::1]:65535/x, [::1], 65535, x"
  })
  void anAddressIsRead(String text, String host, int port, String service) {
    assertThat(FixedAddress.parse(text)).isEqualTo(new FixedAddress(host, port, service, ""));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "tcp://host:1/x",
        "nm4j://host/x",
        "nm4j://:1/x",
        "nm4j://host:0/x",
        "nm4j://host:65536/x",
        "nm4j://host:1",
        "nm4j://host:1/",
        "nm4j://host:1/x?hidden",
        "nm4j://hidden@host:1/x",
        "nm4j://host:1/hidden y",
        "nm4j:1:hidden"
      })
  void anythingElseIsRefusedAndNotRepeated(String text) {
    assertThatThrownBy(() -> FixedAddress.parse(text))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("nm4j://host:port/service")
        .hasMessageNotContaining("hidden");
  }
}
