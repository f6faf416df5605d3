package io.nm4j.benchmarks.race;

import io.nm4j.benchmarks.model.Run;
import io.nm4j.benchmarks.model.Suite;
import io.nm4j.benchmarks.model.Target;
import java.io.IOException;
import java.util.List;

/** Rows that run on this host, one after the other. */
record HostSuite(String name, List<Row> parts, List<Target> targets) implements Suite {
  @Override
  public List<String> rows() {
    return parts.stream().map(Row::name).toList();
  }

  @Override
  public void measure(Run run) throws IOException, InterruptedException {
    try (var host = new Host(run.scratch());
        var floor = new Floor(host)) {
      for (Row row : parts) {
        if (run.wants(row.name())) {
          row.measure(run, host, floor);
        }
      }
    }
  }
}
