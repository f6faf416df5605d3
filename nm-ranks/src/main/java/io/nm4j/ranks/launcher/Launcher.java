package io.nm4j.ranks.launcher;

import java.io.IOException;

/** A launcher's rank assignment and key-value store for the job. For one thread at a time. */
public interface Launcher extends AutoCloseable {
  /** The largest job. A collective's signature has 22 bits for the root. */
  int MAX_RANKS = 1 << 22;

  int rank();

  int size();

  /** How many of the job's ranks are on this host, or 0 if the launcher does not say. */
  int localSize();

  /** Publishes a value of this rank, for the others to read after the next fence. */
  void put(String key, String value) throws IOException;

  /** Waits until every rank has called this, or throws when the join timeout expires. */
  void fence() throws IOException;

  /** Reads what a rank published before the last fence. */
  String get(int rank, String key) throws IOException;

  /** Says that no fence or read follows. */
  default void joined() {}

  /** Tells the launcher that this rank is exiting normally. */
  @Override
  void close();

  /** Leaves after a failure to join, so that the launcher ends the job if it can. */
  default void abandon() {
    close();
  }
}
