package io.nm4j.ranks.launcher;

import java.io.IOException;

/**
 * What a launcher tells a rank, and the key-value store that it keeps for the job. One thread at a
 * time may use it.
 */
public interface Launcher extends AutoCloseable {
  /** The largest job. A collective names its root in 22 bits. */
  int MOST_RANKS = 1 << 22;

  int rank();

  int size();

  /** How many of the job's ranks are on this host, or 0 if the launcher does not say. */
  int localSize();

  /** Publishes a value of this rank, for the others to read after the next fence. */
  void put(String key, String value) throws IOException;

  /** Waits until every rank has called this, or throws once the time for joining is over. */
  void fence() throws IOException;

  /** Reads what a rank published before the last fence. */
  String get(int rank, String key) throws IOException;

  /** Tells the launcher that this rank is leaving in good order. */
  @Override
  void close();

  /** Leaves after a failure to join, so that the launcher ends the job if it can. */
  default void abandon() {
    close();
  }
}
