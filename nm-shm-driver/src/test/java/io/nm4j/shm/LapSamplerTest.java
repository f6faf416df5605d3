package io.nm4j.shm;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LapSamplerTest {
  private static final int STEP = LapSampler.SHORTEST_LAP;
  private static final int CAPACITY = 32 << 20;
  private static final long GIB = 1L << 30;

  private final SplittableRandom random = new SplittableRandom(1);
  private long now;
  private final LapSampler sampler = new LapSampler(CAPACITY, () -> now);

  @ParameterizedTest
  @ValueSource(ints = {256 << 10, 1 << 20, 4 << 20, CAPACITY})
  void aStreamSettlesOnTheFastestLap(int fastest) {
    IntToDoubleFunction speed = lap -> lap == fastest ? 10 : 6;
    stream(4 * GIB, speed);

    assertThat(stream(16 * GIB, speed).get(fastest)).isGreaterThan(14 * GIB);
  }

  @Test
  void itFollowsAChangeInTheMachine() {
    stream(4 * GIB, lap -> lap == CAPACITY ? 8 : 4);
    IntToDoubleFunction later = lap -> lap == 1 << 20 ? 7 : 3;
    stream(8 * GIB, later);

    assertThat(stream(16 * GIB, later).get(1 << 20)).isGreaterThan(14 * GIB);
  }

  @Test
  void aShortStreamLeavesMostOfTheRingUntouched() {
    assertThat(stream(128 << 20, lap -> lap).keySet()).allMatch(lap -> lap <= 4 << 20);
  }

  @Test
  void smallPacketsWrapAtOnce() {
    stream(4 * GIB, lap -> lap == CAPACITY ? 8 : 4);

    assertThat(sampler.shouldWrap(STEP, STEP / Ring.LINE)).isTrue();
  }

  /** Takes bytes a nanosecond by lap. Returns the bytes sent in laps of each length. */
  private Map<Integer, Long> stream(long bytes, IntToDoubleFunction speed) {
    Map<Integer, Long> byLap = new HashMap<>();
    int lap = STEP;
    for (long sent = 0; sent < bytes; sent += lap) {
      // Laps of one length come in runs, and the first of a run is not timed.
      now += (long) (lap / speed.applyAsDouble(lap)) + (random.nextInt(500) == 0 ? 3_000_000 : 0);
      for (lap = STEP; !sampler.shouldWrap(lap, 8); ) {
        lap += STEP;
      }
      byLap.merge(lap, (long) lap, Long::sum);
    }
    return byLap;
  }
}
