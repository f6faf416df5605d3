package io.nm4j.benchmarks.model;

import java.io.IOException;
import java.util.List;

/** Rows that are measured together. Making one is cheap, and starts nothing. */
public interface Suite {
  /** Given to {@code --only}, it selects all the rows. */
  String name();

  /** The names of the rows, in the order of the report. {@code --only} takes these too. */
  List<String> rows();

  List<Target> targets();

  /** Measures the rows that the run wants, of which there is at least one. Leaves no process. */
  void measure(RunContext run) throws IOException, InterruptedException;
}
