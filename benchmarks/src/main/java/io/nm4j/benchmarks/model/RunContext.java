package io.nm4j.benchmarks.model;

import java.nio.file.Path;

/** One invocation of the runner, as a suite sees it. Called from one thread. */
public interface RunContext {
  /** Whether a row of the running suite was selected. */
  boolean wants(String row);

  /** Whether this only checks that everything works, with no warm-up and the shortest rounds. */
  boolean isSmokeTest();

  /** A directory for logs and programs, beside the results. */
  Path scratch();

  /** Shows a line of progress. */
  void progress(String line);

  void record(Measurement measurement);

  /** Puts in the report that a contender could not be measured, and why or what to install. */
  void missing(String contender, String reason);
}
