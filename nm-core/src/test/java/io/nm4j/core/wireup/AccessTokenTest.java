package io.nm4j.core.wireup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;

class AccessTokenTest {
  @Test
  void aProofIsTheJdksHmacForKeysShorterAndLongerThanABlock() throws Exception {
    var random = new Random(1);
    Mac mac = Mac.getInstance("HmacSHA256");
    for (int length = 1; length <= 200; length++) {
      byte[] key = new byte[length];
      byte[] statement = new byte[random.nextInt(200)];
      random.nextBytes(key);
      random.nextBytes(statement);
      mac.init(new SecretKeySpec(key, "HmacSHA256"));

      assertThat(new AccessToken(key).sign(statement)).isEqualTo(mac.doFinal(statement));
    }
  }
}
