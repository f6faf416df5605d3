package io.nm4j.benchmarks.report;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.model.Unit;
import java.util.List;

/** The rounds of one contender in one row, at one size and in one placement. */
record Statistics(
    Key key, Unit unit, boolean emulated, int rounds, double median, double least, double most) {

  record Key(String row, String contender, long size, Placement placement) {
    static Key of(Measurement round) {
      return new Key(round.row(), round.contender(), round.size(), round.placement());
    }
  }

  static Statistics of(List<Measurement> rounds) {
    Measurement any = rounds.getFirst();
    double[] values = rounds.stream().mapToDouble(Measurement::value).sorted().toArray();
    int count = values.length;
    double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    return new Statistics(
        Key.of(any), any.unit(), any.emulated(), count, median, values[0], values[count - 1]);
  }

  boolean isOurs() {
    return key.contender.contains("nm4j");
  }

  /** Less is better. */
  double rank() {
    return unit.moreIsBetter() ? -median : median;
  }
}
