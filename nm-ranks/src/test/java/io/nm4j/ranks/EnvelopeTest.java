package io.nm4j.ranks;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvelopeTest {
  @ParameterizedTest
  @CsvSource({"0, 16", "100000, 24"})
  void aTruncatedHeaderIsDetected(int payload, int headerBytes) {
    byte[] bytes = Envelope.write(1, 2, MemorySegment.ofArray(new byte[payload]));
    assertThat(bytes).hasSize(headerBytes);

    for (int length = 0; length <= headerBytes; length++) {
      MemorySegment truncated = MemorySegment.ofArray(bytes).asSlice(0, length);
      assertThat(Envelope.hasFullHeader(truncated, 0, length)).isEqualTo(length == headerBytes);
    }
  }
}
