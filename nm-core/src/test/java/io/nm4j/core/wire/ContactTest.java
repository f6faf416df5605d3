package io.nm4j.core.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ContactTest {
  private static final String TEXT =
      "nm4j:1:AQAAAAAAAAACAAAAAAAAAAECAwQFBgcICQoLDA0ODxADc2htAgAJCITpydU";

  @Test
  void versionOneHasThisText() {
    byte[] token = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

    assertThat(new Contact(new NodeId(1, 2), token, Map.of("shm", new byte[] {9, 8})).encode())
        .isEqualTo(TEXT);

    Contact read = Contact.parse(" " + TEXT + "\r\n");
    assertThat(read.id()).isEqualTo(new NodeId(1, 2));
    assertThat(read.token()).isEqualTo(token);
    assertThat(read.address("shm")).containsExactly(9, 8);
  }

  @Test
  void everyCutAndEveryChangedCharacterIsRefusedWithoutRepeatingTheText() {
    for (int i = 0; i < TEXT.length() - 1; i++) {
      String changed =
          TEXT.substring(0, i) + (TEXT.charAt(i) == 'x' ? 'y' : 'x') + TEXT.substring(i + 1);
      for (String bad : new String[] {TEXT.substring(0, i), changed}) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> Contact.parse(bad))
            .withMessageNotContaining(TEXT.substring(28, 40));
      }
    }
  }

  @Test
  void aLaterVersionIsNamed() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Contact.parse("nm4j:2:abc"))
        .withMessageContaining("version 2");
  }
}
