package io.nm4j.integration.contract;

/** What each group of the {@link DriverContract}'s tests is given. */
public interface Contract {
  long TAG = 7;
  long OTHER_TAG = 8;

  /** This test's nodes. */
  Cluster cluster();

  /** What {@code Gate.driver()} says. */
  String driver();
}
