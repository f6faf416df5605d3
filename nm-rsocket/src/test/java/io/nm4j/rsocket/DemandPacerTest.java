package io.nm4j.rsocket;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemandPacerTest {
  private static final String STREAM_OF_ALL = "00000001" + "1800" + "7fffffff";
  private static final String NEXT = "00000001" + "2820";

  private final List<String> injected = new ArrayList<>();
  private final DemandPacer pacer =
      new DemandPacer(
          TransportOptions.defaults(),
          Runnable::run,
          frame -> injected.add(HexFormat.of().formatHex(frame)));

  @Test
  void demandIsLoweredAndTheRestGrantedLater() {
    byte[] request = bytes("00000001" + "1800" + "00000064");
    assertThat(pacer.received(request, true)).isTrue();
    assertThat(request).isEqualTo(bytes("00000001" + "1800" + "00000020"));
    assertThat(pacer.received(bytes("00000001" + "2000" + "00000001"), true)).isFalse();
    for (int i = 0; i < 101; i++) {
      pacer.passOn(1, () -> pacer.queued(bytes(NEXT), true, () -> true));
      pacer.sent(bytes(NEXT));
    }
    assertThat(injected).containsExactly("00000001" + "2000" + "00000045");
  }

  @ParameterizedTest
  @CsvSource({
    "true, 000000012840",
    "true, 000000012c00",
    "false, 000000012400",
    "false, 000000012c00"
  })
  void aStreamIsForgottenHoweverItEnds(boolean sent, String last) {
    pacer.received(bytes(STREAM_OF_ALL), true);
    assertThat(pacer.streamCount()).isOne();
    if (sent) {
      pacer.sent(bytes(last));
    } else {
      pacer.received(bytes(last), true);
    }
    assertThat(pacer.received(bytes("00000001" + "2000" + "7fffffff"), true)).isTrue();
    assertThat(pacer.streamCount()).isZero();
  }

  @Test
  void aResumableSessionAndDamagedFramesAreLeftAlone() {
    for (String damaged : List.of("", "00000001", "000000011800", "000000011800ffffffff")) {
      assertThat(pacer.received(bytes(damaged), true)).isTrue();
    }
    pacer.received(bytes("00000000" + "0480"), true);
    byte[] request = bytes(STREAM_OF_ALL);
    pacer.received(request, true);
    assertThat(request).isEqualTo(bytes(STREAM_OF_ALL));
    assertThat(pacer.streamCount()).isZero();
  }

  private static byte[] bytes(String hex) {
    return HexFormat.of().parseHex(hex);
  }
}
