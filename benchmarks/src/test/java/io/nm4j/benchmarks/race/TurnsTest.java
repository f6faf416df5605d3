package io.nm4j.benchmarks.race;

import static io.nm4j.benchmarks.model.Placement.FAR;
import static io.nm4j.benchmarks.model.Placement.NEAR;
import static io.nm4j.benchmarks.model.Placement.UNSTEADY;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.benchmarks.model.Placement;
import java.util.List;
import org.junit.jupiter.api.Test;

class TurnsTest {
  private final Turns<String> turns = new Turns<>(2);

  TurnsTest() {
    List.of("a", "b", "c").forEach(turns::add);
  }

  @Test
  void contendersAreInterleavedUntilEachHasItsRounds() {
    assertThat(play(NEAR, NEAR, 100)).isEqualTo("abcabc");
    assertThat(turns.hasAllThatAppeared()).isTrue();
    assertThat(turns.hasBothPlacements()).isFalse();
  }

  @Test
  void eachPlacementIsFilledOnItsOwn() {
    assertThat(play(NEAR, NEAR, 4)).isEqualTo("abca");
    assertThat(play(FAR, FAR, 100)).isEqualTo("bcabca");
    assertThat(turns.hasAllThatAppeared()).isFalse();
    assertThat(play(NEAR, NEAR, 100)).isEqualTo("bc");
    assertThat(turns.hasBothPlacements()).isTrue();
  }

  @Test
  void aSpoiltRoundCountsForNothingAndStarvesNobody() {
    assertThat(play(NEAR, UNSTEADY, 4)).isEqualTo("abca");
    assertThat(turns.hasAllThatAppeared()).isFalse();
    assertThat(play(NEAR, NEAR, 100)).isEqualTo("bcabca");
  }

  @Test
  void nobodyPlaysWhileTheCoresAreBusy() {
    assertThat(turns.next(UNSTEADY)).isNull();
  }

  private String play(Placement before, Placement outcome, int most) {
    var order = new StringBuilder();
    for (String next; order.length() < most && (next = turns.next(before)) != null; ) {
      turns.played(next, outcome);
      order.append(next);
    }
    return order.toString();
  }
}
