package io.nm4j.benchmarks.suite;

import io.nm4j.benchmarks.model.Target;
import java.io.IOException;
import java.util.List;

/** Benchmarks that run together, each a "row" of the report. Creating one starts nothing. */
public interface Suite {
  /** Given to {@code --only}, it selects all the rows. */
  String name();

  /** The names of the rows, in the order of the report. {@code --only} takes these too. */
  List<String> rows();

  List<Target> targets();

  /** Measures the rows that the run wants, of which there is at least one. Leaves no process. */
  void measure(RunContext run) throws IOException, InterruptedException;
}
