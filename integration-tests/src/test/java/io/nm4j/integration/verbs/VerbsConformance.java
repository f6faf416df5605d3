package io.nm4j.integration.verbs;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The rules that every implementation of the verbs keeps, but for each {@link Difference}. */
abstract class VerbsConformance
    implements ResourceRules, TransferRules, FailureRules, DatagramRules, QueueRules {
  private Fixture fixture;

  abstract Fixture open();

  @Override
  public Fixture fixture() {
    return fixture;
  }

  @BeforeEach
  void openFixture() {
    fixture = open();
  }

  @AfterEach
  void closeFixture() {
    fixture.close();
  }
}
