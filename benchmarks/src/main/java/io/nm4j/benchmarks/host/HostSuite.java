package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.model.Target;
import io.nm4j.benchmarks.suite.RunContext;
import io.nm4j.benchmarks.suite.Suite;
import java.io.IOException;
import java.util.List;

/** Rows that run on this host, one after the other. */
record HostSuite(String name, List<HostRow> parts, List<Target> targets) implements Suite {
  @Override
  public List<String> rows() {
    return parts.stream().map(HostRow::name).toList();
  }

  @Override
  public void measure(RunContext run) throws IOException, InterruptedException {
    try (var host = new Host(run);
        var floor = new LatencyFloor(host)) {
      for (HostRow row : parts) {
        if (run.wants(row.name())) {
          row.measure(run, host, floor);
        }
      }
    }
  }
}
