package io.nm4j.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class KeepaliveOptionsTest {
  @Test
  void theLastKeepaliveEndsWithinTheTimeoutAndNotLongBefore() {
    for (long millis = 2_250; millis <= Duration.ofHours(24).toMillis(); millis += millis / 50) {
      KeepaliveOptions keepaliveOptions = KeepaliveOptions.within(Duration.ofMillis(millis));
      long silence = 1000L * keepaliveOptions.seconds() * (1 + keepaliveOptions.count());

      assertThat(silence * 9 / 8).isBetween(millis * 2 / 3, millis);
      assertThat(keepaliveOptions.count()).as("within what Linux takes").isBetween(1, 127);
    }
  }

  @Test
  void aShortTimeoutGetsTheLeastThatAKernelTakes() {
    assertThat(KeepaliveOptions.within(Duration.ofMillis(10)))
        .isEqualTo(new KeepaliveOptions(1, 1));
  }
}
