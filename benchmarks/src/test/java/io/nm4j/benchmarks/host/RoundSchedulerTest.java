package io.nm4j.benchmarks.host;

import static io.nm4j.benchmarks.model.Placement.FAR;
import static io.nm4j.benchmarks.model.Placement.NEAR;
import static io.nm4j.benchmarks.model.Placement.UNSTEADY;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.benchmarks.model.Placement;
import java.util.List;
import org.junit.jupiter.api.Test;

class RoundSchedulerTest {
  private final RoundScheduler<String> scheduler = new RoundScheduler<>(2);

  RoundSchedulerTest() {
    List.of("a", "b", "c").forEach(scheduler::add);
  }

  @Test
  void contendersAreInterleavedUntilEachHasItsRounds() {
    assertThat(runRound(NEAR, NEAR, 100)).isEqualTo("abcabc");
    assertThat(scheduler.hasAllThatAppeared()).isTrue();
    assertThat(scheduler.hasBothPlacements()).isFalse();
  }

  @Test
  void eachPlacementIsFilledOnItsOwn() {
    assertThat(runRound(NEAR, NEAR, 4)).isEqualTo("abca");
    assertThat(runRound(FAR, FAR, 100)).isEqualTo("bcabca");
    assertThat(scheduler.hasAllThatAppeared()).isFalse();
    assertThat(runRound(NEAR, NEAR, 100)).isEqualTo("bc");
    assertThat(scheduler.hasBothPlacements()).isTrue();
  }

  @Test
  void anUnsteadyRoundIsNotCountedAndStarvesNoCase() {
    assertThat(runRound(NEAR, UNSTEADY, 4)).isEqualTo("abca");
    assertThat(scheduler.hasAllThatAppeared()).isFalse();
    assertThat(runRound(NEAR, NEAR, 100)).isEqualTo("bcabca");
  }

  @Test
  void nothingRunsWhileTheCoresAreBusy() {
    assertThat(scheduler.next(UNSTEADY)).isNull();
  }

  private String runRound(Placement before, Placement outcome, int most) {
    var order = new StringBuilder();
    for (String next; order.length() < most && (next = scheduler.next(before)) != null; ) {
      scheduler.completed(next, outcome);
      order.append(next);
    }
    return order.toString();
  }
}
