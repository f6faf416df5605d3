package io.nm4j.ranks;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvelopeTest {
  @ParameterizedTest
  @CsvSource({"0, 16", "100000, 24"})
  void oneThatIsCutShortOfItsWordsIsNotWhole(int payload, int words) {
    byte[] bytes = Envelope.write(1, 2, MemorySegment.ofArray(new byte[payload]));
    assertThat(bytes).hasSize(words);

    for (int length = 0; length <= words; length++) {
      MemorySegment cut = MemorySegment.ofArray(bytes).asSlice(0, length);
      assertThat(Envelope.isWhole(cut, 0, length)).isEqualTo(length == words);
    }
  }
}
