package io.nm4j.test.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Whole nodes on software HCAs, under random calls and faults. {@code -Dseed=N} sets the first seed
 * and {@code -Dseeds=N} how many run.
 */
class SimulationTest {
  private static final int SEEDS = Boolean.getBoolean("full.size") ? 2000 : 100;
  private static final int MOST_FAILURES = 10;

  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void everySeedKeepsThePromisesAndGivesEverythingBack() {
    long first = Long.getLong("seed", 0);
    long count = Long.getLong("seeds", System.getProperty("seed") == null ? SEEDS : 1);
    List<AssertionError> failures = new ArrayList<>();

    for (long seed = first; seed < first + count && failures.size() < MOST_FAILURES; seed++) {
      try {
        run(seed);
      } catch (RuntimeException | AssertionError e) {
        failures.add(new AssertionError("replay with -Dtest=SimulationTest -Dseed=" + seed, e));
      }
    }

    if (!failures.isEmpty()) {
      failures.stream().skip(1).forEach(failures.getFirst()::addSuppressed);
      throw failures.getFirst();
    }
  }

  @Test
  void aSeedAlwaysGivesTheSameRun() {
    for (long seed = 0; seed < 5; seed++) {
      assertThat(run(seed)).isEqualTo(run(seed)).doesNotStartWith("0 of");
    }
  }

  private static String run(long seed) {
    try (Scenario scenario = new Scenario(seed)) {
      return scenario.run();
    }
  }
}
