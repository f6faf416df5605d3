package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.model.Placement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the next case to run: of those that lack rounds in the current placement, the one that
 * has waited longest. It never sees results, so it cannot bias them. One thread at a time.
 */
final class RoundScheduler<T> {
  private final int wanted;

  /** The placements of each case's rounds, with the least recently run case first. */
  private final Map<T, List<Placement>> completed = new LinkedHashMap<>();

  private final Set<Placement> appeared = EnumSet.noneOf(Placement.class);

  RoundScheduler(int wanted) {
    this.wanted = wanted;
  }

  void add(T benchmark) {
    completed.put(benchmark, new ArrayList<>());
  }

  void removeIf(Predicate<T> test) {
    completed.keySet().removeIf(test);
  }

  List<T> all() {
    return List.copyOf(completed.keySet());
  }

  @Nullable T next(Placement now) {
    return now == Placement.UNSTEADY
        ? null
        : completed.entrySet().stream()
            .filter(benchmark -> Collections.frequency(benchmark.getValue(), now) < wanted)
            .map(Map.Entry::getKey)
            .findFirst()
            .orElse(null);
  }

  void completed(T benchmark, Placement placement) {
    List<Placement> rounds = Objects.requireNonNull(completed.remove(benchmark));
    rounds.add(placement);
    completed.put(benchmark, rounds);
    if (placement != Placement.UNSTEADY) {
      appeared.add(placement);
    }
  }

  boolean hasBothPlacements() {
    return next(Placement.NEAR) == null && next(Placement.FAR) == null;
  }

  boolean hasAllThatAppeared() {
    return !appeared.isEmpty() && appeared.stream().allMatch(placement -> next(placement) == null);
  }
}
