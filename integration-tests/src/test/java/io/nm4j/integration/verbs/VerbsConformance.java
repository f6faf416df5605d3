package io.nm4j.integration.verbs;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The rules that every implementation of the verbs keeps, but for each {@link Difference}. */
abstract class VerbsConformance
    implements ResourceRules, TransferRules, FailureRules, DatagramRules, QueueRules {
  private Bench bench;

  abstract Bench open();

  @Override
  public Bench bench() {
    return bench;
  }

  @BeforeEach
  void openBench() {
    bench = open();
  }

  @AfterEach
  void closeBench() {
    bench.close();
  }
}
