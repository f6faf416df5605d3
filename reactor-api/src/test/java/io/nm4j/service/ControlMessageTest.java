package io.nm4j.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.wire.MalformedException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ControlMessageTest {
  @Test
  void aNoticeHasTheseBytes() {
    byte[] open = HexFormat.of().parseHex("0002" + "0201000000000000" + "6869");
    assertThat(new ControlMessage(ControlMessage.Kind.OPEN, 258, "hi").encode()).isEqualTo(open);
    assertThat(ControlMessage.read(ByteBuffer.wrap(open)))
        .isEqualTo(new ControlMessage(ControlMessage.Kind.OPEN, 258, "hi"));
    assertThat(new ControlMessage(ControlMessage.Kind.CLOSE, 3, "").encode())
        .isEqualTo(HexFormat.of().parseHex("0500" + "0300000000000000"));
  }

  @Test
  void anAbortCarriesItsReasonCutAtACharacter() {
    assertThat(new ControlMessage(ControlMessage.Kind.ABORT, 3, "no").encode())
        .isEqualTo(HexFormat.of().parseHex("0602" + "0300000000000000" + "6e6f"));
    byte[] cut = new ControlMessage(ControlMessage.Kind.ABORT, 3, "é".repeat(200)).encode();
    assertThat(ControlMessage.read(ByteBuffer.wrap(cut)).text()).isEqualTo("é".repeat(127));
  }

  @ParameterizedTest
  @ValueSource(strings = {"00", "09000200000000000000", "0002020000000000000068"})
  void aDamagedNoticeIsRefused(String hex) {
    assertThatThrownBy(() -> ControlMessage.read(ByteBuffer.wrap(HexFormat.of().parseHex(hex))))
        .isInstanceOf(MalformedException.class);
  }
}
