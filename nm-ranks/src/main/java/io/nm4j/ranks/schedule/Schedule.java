package io.nm4j.ranks.schedule;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part in one collective: a list of steps, each of which computes and posts a round.
 * Whoever runs it calls {@link #advance} again once that round is over. One thread at a time.
 *
 * @param <T> the result
 */
public abstract class Schedule<T> {
  /** Peers in one round of a direct exchange. It bounds the messages that converge on a rank. */
  private static final int WINDOW = 32;

  interface Step {
    void run(Round round);
  }

  interface PairStep {
    void run(Round round, int to, int from);
  }

  final int rank;
  final int size;
  private final List<Step> steps = new ArrayList<>();
  private int next;

  Schedule(int rank, int size) {
    this.rank = rank;
    this.size = size;
  }

  /** Runs the next step, which may post nothing. Returns false if there is none. */
  public final boolean advance(Round round) {
    if (next == steps.size()) {
      return false;
    }
    steps.get(next++).run(round);
    return true;
  }

  /** Call once, after the last step. Null if the collective has no result. */
  public abstract @Nullable T result();

  final void then(Step step) {
    steps.add(step);
  }

  /** Adds rounds that meet every other rank once as {@code to} and once as {@code from}. */
  final void thenWithEveryPeer(PairStep step) {
    for (int start = 1; start < size; start += WINDOW) {
      int first = start;
      then(
          round -> {
            for (int distance = first; distance < Math.min(size, first + WINDOW); distance++) {
              step.run(round, after(rank, distance), after(rank, -distance));
            }
          });
    }
  }

  /** The rank that is a number of places further round the ring. */
  final int after(int origin, int places) {
    return Math.floorMod(origin + places, size);
  }
}
