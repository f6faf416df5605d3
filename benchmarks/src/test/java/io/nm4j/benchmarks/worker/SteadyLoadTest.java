package io.nm4j.benchmarks.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class SteadyLoadTest {
  private static final long STALL = Duration.ofMillis(20).toNanos();

  /** One slow trip in 4,000 would not move the 99.9th percentile, but those that it delays do. */
  @Test
  void aStallCountsAgainstEveryRequestThatWasDueMeanwhile() {
    RoundTripEndpoint stallsOnce =
        new RoundTripEndpoint() {
          private int trips;

          @Override
          public String address() {
            return "";
          }

          @Override
          public void connect(String address) {}

          @Override
          public void roundTrip(int size) {
            long end = System.nanoTime() + (++trips == 100 ? STALL : 0);
            while (System.nanoTime() - end < 0) {
              Thread.onSpinWait();
            }
          }
        };

    assertThat(new SteadyLoad(true, stallsOnce, 100_000).runRound(8, 4000))
        .isGreaterThan(0.9 * STALL);
  }
}
