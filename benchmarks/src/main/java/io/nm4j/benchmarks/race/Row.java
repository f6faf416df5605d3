package io.nm4j.benchmarks.race;

import io.nm4j.benchmarks.model.Run;
import java.io.IOException;

/** Something that a suite measures on this host. */
interface Row {
  String name();

  void measure(Run run, Host host, Floor floor) throws IOException, InterruptedException;
}
