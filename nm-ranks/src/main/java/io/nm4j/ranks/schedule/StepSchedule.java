package io.nm4j.ranks.schedule;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A schedule that is built in advance as a list of steps. */
public abstract class StepSchedule extends Schedule {
  /** Peers in one round of a direct exchange. It bounds the messages in flight to a rank. */
  private static final int WINDOW = 32;

  interface Step {
    void run(Round round);
  }

  interface PairStep {
    void run(Round round, int to, int from);
  }

  private final List<Step> steps = new ArrayList<>();
  private int next;
  private @Nullable Schedule nested;

  StepSchedule(int rank, int size) {
    super(rank, size);
  }

  @Override
  public final boolean advance(Round round) {
    if (nested != null && nested.advance(round)) {
      return true;
    }
    nested = null;
    if (next == steps.size()) {
      return false;
    }
    steps.get(next++).run(round);
    return true;
  }

  final void then(Step step) {
    steps.add(step);
  }

  /** Adds the steps of another schedule, which is made when its turn comes. */
  final void thenRun(Supplier<Schedule> later) {
    then(
        round -> {
          nested = later.get();
        });
  }

  /** Adds rounds in which every other rank appears once as {@code to} and once as {@code from}. */
  final void thenWithEveryPeer(PairStep step) {
    for (int start = 1; start < size; start += WINDOW) {
      int first = start;
      then(
          round -> {
            for (int distance = first; distance < Math.min(size, first + WINDOW); distance++) {
              step.run(round, rankAt(rank, distance), rankAt(rank, -distance));
            }
          });
    }
  }
}
