package io.nm4j.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class KeepAliveTest {
  @Test
  void theLastProbeEndsWithinTheTimeoutAndNotLongBefore() {
    for (long millis = 2_250; millis <= Duration.ofHours(24).toMillis(); millis += millis / 50) {
      KeepAlive keepAlive = KeepAlive.within(Duration.ofMillis(millis));
      long silence = 1000L * keepAlive.seconds() * (1 + keepAlive.probes());

      assertThat(silence * 9 / 8).isBetween(millis * 2 / 3, millis);
      assertThat(keepAlive.probes()).as("within what Linux takes").isBetween(1, 127);
    }
  }

  @Test
  void aShortTimeoutGetsTheLeastThatAKernelTakes() {
    assertThat(KeepAlive.within(Duration.ofMillis(10))).isEqualTo(new KeepAlive(1, 1));
  }
}
