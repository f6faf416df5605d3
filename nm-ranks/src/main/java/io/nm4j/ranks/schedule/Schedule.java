package io.nm4j.ranks.schedule;

import org.jspecify.annotations.Nullable;

/**
 * One rank's part in one collective: steps, each of which computes and posts a round. Whoever runs
 * it calls {@link #advance} again once that round is over. One thread at a time.
 *
 * @param <T> the result
 */
public abstract class Schedule<T> {
  final int rank;
  final int size;

  Schedule(int rank, int size) {
    this.rank = rank;
    this.size = size;
  }

  /** Runs the next step, which may post nothing. Returns false if there is none. */
  public abstract boolean advance(Round round);

  /** Call once, after the last step. Null if the collective has no result. */
  public abstract @Nullable T result();

  /** The rank at {@code origin + offset}, modulo the size. */
  final int rankAt(int origin, int offset) {
    return Math.floorMod(origin + offset, size);
  }
}
