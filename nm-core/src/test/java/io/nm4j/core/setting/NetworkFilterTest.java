package io.nm4j.core.setting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NetworkFilterTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          auto                  | true
          ENP2*                 | true
          enp?p1                | true
          enp2                  | false
          ib0 , enp2p1          | true
          192.0.2.128/25        | true
          192.0.2.0/25          | false
          192.0.2.*             | true
          ::/0                  | false
          !docker*              | true
          !192.0.0.0/8,enp2p1   | false
          ^lo,enp2p1            | false
          !lo,enp2p1            | true
          (enp[2                | false
          """)
  void anInterfaceIsChosenByItsNameOrAddress(String text, boolean accepted) {
    assertThat(
            NetworkFilter.parse(text)
                .accepts(List.of("enP2p1"), List.of(InetAddress.ofLiteral("192.0.2.200"))))
        .isEqualTo(accepted);
  }

  @ParameterizedTest
  @ValueSource(strings = {"192.0.2.0/33", "192.0.2.0/", "eth0/24", "/8", "! eth0"})
  void aMalformedTermIsRefused(String text) {
    assertThatIllegalArgumentException().isThrownBy(() -> NetworkFilter.parse(text));
  }
}
