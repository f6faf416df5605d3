package io.nm4j.ranks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Whole jobs in virtual time, under random calls and faults. {@code -Dseed=N} sets the first seed
 * and {@code -Dseeds=N} how many run.
 */
class JobSimulationTest {
  private static final int SEEDS = Boolean.getBoolean("full.size") ? 2000 : 100;

  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void everyCallEndsWithItsResultOrWithAnErrorThatHasACause() {
    long first = Long.getLong("seed", 0);
    long count = Long.getLong("seeds", System.getProperty("seed") == null ? SEEDS : 1);
    for (long seed = first; seed < first + count; seed++) {
      try {
        new JobScenario(seed).run();
      } catch (RuntimeException | AssertionError e) {
        throw new AssertionError("replay with -Dtest=JobSimulationTest -Dseed=" + seed, e);
      }
    }
  }

  @Test
  void aSeedAlwaysGivesTheSameRun() {
    for (long seed = 0; seed < 5; seed++) {
      assertThat(new JobScenario(seed).run())
          .isEqualTo(new JobScenario(seed).run())
          .doesNotStartWith("0 of");
    }
  }
}
