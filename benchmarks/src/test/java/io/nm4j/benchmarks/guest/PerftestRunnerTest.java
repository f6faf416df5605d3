package io.nm4j.benchmarks.guest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import org.junit.jupiter.api.Test;

class PerftestRunnerTest {
  @Test
  void eachOfPerftestsTablesGivesTheTimeForOneMessage() {
    assertThat(
            PerftestRunner.fromPerftest(
                table(" 8  200  30.1  99.0  40.00 \t 42.50 \t 3.1  80  99"), GuestRow.LATENCY))
        .isEqualTo(42_500);
    assertThat(
            PerftestRunner.fromPerftest(
                table(" 64  2000  1.49  0.76 \t\t 0.012500"), GuestRow.RATE))
        .isCloseTo(80_000, withinPercentage(0.001));
    assertThat(
            PerftestRunner.fromPerftest(
                table(" 1048576  8  120.0  100.00 \t\t 0.000100"), GuestRow.BANDWIDTH))
        .isCloseTo(10_000_000, withinPercentage(0.001));
  }

  @Test
  void aRoundWhoseClockFailedHasNoFigure() {
    assertThat(
            PerftestRunner.fromPerftest(
                table(" 8  200  inf  inf  inf  inf  -nan  inf  inf"), GuestRow.LATENCY))
        .isNaN();
    assertThat(PerftestRunner.fromPerftest(table(" 64  2000  0.00  0.00  0.000000"), GuestRow.RATE))
        .isNaN();
  }

  @Test
  void ucxGivesItsOverallTime() {
    assertThat(
            PerftestRunner.fromUcx(
                "iterations,median,last,overall\n 200,35.000,41.000,44.500,0.17\n"))
        .isEqualTo(44_500);
  }

  @Test
  void outputWithNoResultIsShown() {
    assertThatThrownBy(() -> PerftestRunner.fromUcx("no such device"))
        .hasMessageContaining("no such device");
  }

  private static String table(String row) {
    return "-----\n #bytes #iterations\n" + row + "\n-----\n";
  }
}
