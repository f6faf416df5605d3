package io.nm4j.benchmarks.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlacementTest {
  @ParameterizedTest
  @CsvSource({
    "0, 0, ANY", "16, 21, SIBLINGS", "36, 54, NEAR", "218, 160, FAR",
    "36, 55, UNSTEADY", "45, 181, UNSTEADY", "100, 120, UNSTEADY", "22, 32, UNSTEADY",
    "4000, 4100, UNSTEADY", "0, 50, UNSTEADY"
  })
  void aRoundHasAClassOnlyIfBothFloorsAgreeOnIt(double before, double after, Placement expected) {
    assertThat(Placement.of(before, after)).isEqualTo(expected);
    assertThat(Placement.of(after, before)).isEqualTo(expected);
  }
}
