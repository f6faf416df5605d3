package io.nm4j.benchmarks.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Quantity;
import io.nm4j.benchmarks.suite.RunContext;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class InterleavedRowTest {
  @TempDir Path directory;

  @Test
  void warmUpRoundsAreNotRecordedAndEachContenderGetsARoundDespiteTheTimeLimit()
      throws IOException, InterruptedException {
    var calls = new ArrayList<String>();
    List<Implementation> all = List.of(new Counted("a", 2, calls), new Counted("b", 0, calls));
    var row =
        new InterleavedRow("row", Quantity.TIME, List.of(8), all, 7, 32, false, Duration.ZERO);
    var run =
        new RunContext(Set.of("row"), false, directory, null, new PrintWriter(Writer.nullWriter()));
    try (var host = new Host(run);
        var floor = new LatencyFloor(host)) {
      row.measure(run, host, floor);
    }

    assertThat(calls).containsExactly("a 2", "a 2", "a 32", "b 32");
    assertThat(run.results("").measurements())
        .extracting(Measurement::contender)
        .containsExactly("a", "b");
  }

  /** Warms up until the row has run {@code warmUpRounds} rounds. */
  private record Counted(String name, int warmUpRounds, List<String> calls)
      implements Implementation {
    @Override
    public void start(Host host) {}

    @Override
    public double runRound(int size, int count) {
      calls.add(name + " " + count);
      return 1;
    }

    @Override
    public boolean isWarmingUp() {
      return calls.size() < warmUpRounds;
    }
  }
}
