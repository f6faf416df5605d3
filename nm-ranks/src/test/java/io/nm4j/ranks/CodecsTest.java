package io.nm4j.ranks;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.ranks.CallSignature.Call;
import java.lang.foreign.MemorySegment;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class CodecsTest {
  private static final HexFormat HEX = HexFormat.of();

  @Test
  void aSignatureHoldsAllThatRanksMustAgreeOn() {
    long signature = CallSignature.of(Call.REDUCE, 5, 72, Type.DOUBLE, Op.MAX);
    assertThat(signature).isEqualTo(0x12_0000_29d6L);
    assertThat(CallSignature.describe(signature)).isEqualTo("reduce(double[9], MAX, root 5)");
  }

  @Test
  void anEnvelopeHoldsAShortPayloadOrTheLengthOfALongOne() {
    assertThat(HEX.formatHex(Envelope.write(2, 7, MemorySegment.ofArray(new byte[] {9}))))
        .isEqualTo("0200000000000000" + "0700000000000000" + "09");
    assertThat(HEX.formatHex(Envelope.write(2, 7, MemorySegment.ofArray(new byte[2049]))))
        .isEqualTo("0200000000000000" + "f8ffffffffffffff" + "0108000000000000");
  }

  @Test
  void aWatchdogMessageIsItsFieldsInOrder() {
    var message = new WatchdogMessage(WatchdogMessage.Kind.FAILED, 1, 2, 3, 4, 5, 6, "no");
    String bytes =
        "04" + "01000000020000000300000004000000" + "05000000000000000600000000000000" + "6e6f";
    assertThat(HEX.formatHex(message.encode())).isEqualTo(bytes);
    assertThat(WatchdogMessage.decode(HEX.parseHex(bytes))).isEqualTo(message);
  }
}
