package io.nm4j.core.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.progress.EventLoop;
import org.junit.jupiter.api.Test;

class BlockDetectorTest {
  private static final long THRESHOLD = 1000;

  private long now;
  private long cycles;
  private long owner = 7;
  private final BlockDetector detector = new BlockDetector(() -> cycles, () -> owner, THRESHOLD);

  @Test
  void aThreadThatStaysInOneCycleIsBlockedUntilItMoves() {
    sample(4, detector.interval());
    assertThat(detector.blockedNanos()).isZero();
    sample(1, detector.interval());
    assertThat(detector.blockedNanos()).isEqualTo(THRESHOLD);
    cycles++;
    assertThat(detector.blockedNanos()).isZero();
  }

  @Test
  void aLoopThatNobodyIsInIsNotBlocked() {
    owner = EventLoop.NOBODY;
    sample(100, detector.interval());
    assertThat(detector.blockedNanos()).isZero();
  }

  @Test
  void pausesOfTheWholeProcessAreNotCounted() {
    sample(2, detector.interval());
    sample(10, 60 * THRESHOLD);
    sample(1, detector.interval());
    assertThat(detector.blockedNanos()).isZero();
  }

  @Test
  void withoutAThreadTwoSamplesFarApartAreEnough() {
    detector.sample(0, false);
    detector.sample(5 * THRESHOLD, false);
    assertThat(detector.blockedNanos()).isEqualTo(5 * THRESHOLD);
  }

  private void sample(int times, long apart) {
    for (int i = 0; i < times; i++) {
      now += apart;
      detector.sample(now, true);
    }
  }
}
