package io.nm4j.benchmarks.report;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Placement;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The statistics of one row, from the rounds with a steady placement. Immutable. */
final class RowStatistics {
  final String name;
  private final List<Measurement> rounds;
  private final Map<Statistics.Key, Statistics> figures;

  RowStatistics(String row, List<Measurement> all) {
    name = row;
    rounds = all.stream().filter(round -> round.row().equals(row)).toList();
    // A virtual machine runs on siblings only briefly, so show them only if most rounds did.
    boolean withSiblings = count(Placement.SIBLINGS) > count(Placement.NEAR) + count(Placement.FAR);
    figures =
        rounds.stream()
            .filter(round -> round.placement() != Placement.UNSTEADY)
            .filter(round -> withSiblings || round.placement() != Placement.SIBLINGS)
            .collect(
                Collectors.groupingBy(
                    Statistics.Key::of,
                    LinkedHashMap::new,
                    Collectors.collectingAndThen(Collectors.toList(), Statistics::of)));
  }

  int measured() {
    return rounds.size();
  }

  int kept() {
    return figures.values().stream().mapToInt(Statistics::rounds).sum();
  }

  List<Statistics> all() {
    return List.copyOf(figures.values());
  }

  List<String> contenders() {
    return rounds.stream().map(Measurement::contender).distinct().toList();
  }

  List<Long> sizes() {
    return rounds.stream().map(Measurement::size).distinct().sorted().toList();
  }

  List<Placement> placements() {
    return figures.keySet().stream().map(Statistics.Key::placement).distinct().sorted().toList();
  }

  Optional<Statistics> of(String contender, long size, Placement placement) {
    return Optional.ofNullable(figures.get(new Statistics.Key(name, contender, size, placement)));
  }

  /** The contender's kept rounds, at the size where it has fewest. */
  int fewestRounds(String contender, Placement placement) {
    return sizes().stream()
        .mapToInt(size -> of(contender, size, placement).map(Statistics::rounds).orElse(0))
        .min()
        .orElse(0);
  }

  Optional<Statistics> best(Predicate<Statistics> among, long size, Placement placement) {
    return figures.values().stream()
        .filter(figure -> figure.key().size() == size && figure.key().placement() == placement)
        .filter(among)
        .min(Comparator.comparingDouble(Statistics::rank));
  }

  private long count(Placement placement) {
    return rounds.stream().filter(round -> round.placement() == placement).count();
  }
}
