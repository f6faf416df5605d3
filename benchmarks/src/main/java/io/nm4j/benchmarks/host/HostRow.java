package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.suite.RunContext;
import java.io.IOException;

/** Something that a suite measures on this host. */
interface HostRow {
  String name();

  void measure(RunContext run, Host host, LatencyFloor floor)
      throws IOException, InterruptedException;
}
