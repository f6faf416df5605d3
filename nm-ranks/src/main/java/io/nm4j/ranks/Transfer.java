package io.nm4j.ranks;

/** One message or copy of a {@link ScheduleRunner}'s round. Owned by the engine. */
interface Transfer {
  /** In place of a rank. */
  int NOBODY = -1;

  void start();

  boolean isSend();

  /** The rank that this still waits for. */
  int awaitedRank();

  /** Whether completing it needs that rank to act, and not only this rank's engine. */
  boolean needsPeer();

  /** Has the engine leave its memory alone. From any thread that holds the runner's monitor. */
  void withdraw();
}
