package io.nm4j.core.progress;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CoreContentionDetectorTest {
  private static final long SPIN = 200_000;
  private static final long SECOND = 1_000_000_000;

  private int moves;
  private int yields;
  private long yieldTakes = 2_000;
  private long now;
  private final CoreContentionDetector crowding =
      new CoreContentionDetector(
          new CoreContentionDetector.Scheduler() {
            @Override
            public boolean changeCore() {
              moves++;
              return true;
            }

            @Override
            public long yieldCore() {
              yields++;
              return yieldTakes;
            }
          });

  @Test
  void spinsThatAreFarApartChangeNothing() {
    spinEvery(5 * SPIN, SECOND);
    assertThat(moves).isZero();
    assertThat(yields).isZero();
  }

  @Test
  void theSecondSpinInARowMovesTheThreadAndTheThirdMakesItYield() {
    spinEvery(2 * SPIN, 4 * SPIN);
    assertThat(moves).isOne();
    assertThat(yields).isZero();

    spinEvery(2 * SPIN, 2 * SPIN);
    assertThat(moves).isOne();
    assertThat(yields).isOne();
  }

  @Test
  void movesThatDoNotHelpThinOutAndACalmSpellRestoresThem() {
    spinEvery(2 * SPIN, SECOND);
    assertThat(moves).isBetween(15, 25);

    now += SECOND;
    moves = 0;
    spinEvery(2 * SPIN, 16 * SPIN);
    assertThat(moves).isEqualTo(2);
  }

  @Test
  void aYieldThatCostsATimeSliceIsNotSoonRepeated() {
    yieldTakes = 3_000_000;
    spinEvery(2 * SPIN, SECOND);
    assertThat(yields).isBetween(1, 10);
  }

  private void spinEvery(long interval, long duration) {
    for (long end = now + duration; now < end; now += interval) {
      crowding.spunInVain(now, SPIN);
      crowding.idle(now + 1);
    }
  }
}
