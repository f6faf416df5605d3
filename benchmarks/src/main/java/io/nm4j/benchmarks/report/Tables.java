package io.nm4j.benchmarks.report;

import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.cli.report.Amounts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The Markdown tables: one of the targets, and one for each row. */
final class Tables {
  private Tables() {}

  static String ofTargets(List<Target> targets, List<RowStatistics> rows) {
    var lines = new ArrayList<List<String>>();
    for (Target target : targets) {
      for (RowStatistics row : rows) {
        if (!row.name.equals(target.row()) || !row.contenders().contains(target.contender())) {
          continue;
        }
        if (row.placements().isEmpty()) {
          String result = "no round was kept";
          lines.add(
              List.of(target.path(), target.measure(), "", "", "", "", limit(target), result));
        }
        row.placements().forEach(placement -> lines.add(targetLine(target, row, placement)));
      }
    }
    return table(
        List.of("Path", "Measure", "Cores", "nm4j", "Best peer", "Ratio", "Target", "Result"),
        lines);
  }

  /** A contender and its best peer at one size. */
  private record Comparison(long size, Optional<Statistics> ours, Optional<Statistics> best) {
    Optional<Double> ratio() {
      return ours.flatMap(our -> best.map(peer -> our.median() / peer.median()));
    }

    double figure() {
      return ratio().or(() -> ours.map(Statistics::median)).orElse(Double.NaN);
    }
  }

  /** Shows the size at which the contender does worst. */
  private static List<String> targetLine(Target target, RowStatistics row, Placement placement) {
    Predicate<Statistics> isPeer = figure -> target.peers().contains(figure.key().contender());
    int sign = target.bound() == Target.Bound.AT_MOST ? -1 : 1;
    Comparison worst =
        row.sizes().stream()
            .map(
                size ->
                    new Comparison(
                        size,
                        row.of(target.contender(), size, placement),
                        row.best(isPeer, size, placement)))
            .min(
                Comparator.comparing((Comparison each) -> each.ratio().isEmpty())
                    .thenComparingDouble(each -> sign * each.figure()))
            .orElseThrow();
    List<String> tooFewRounds =
        Stream.concat(Stream.of(target.contender()), target.peers().stream())
            .filter(name -> row.fewestRounds(name, placement) < target.minRounds())
            .toList();
    String result;
    if (!tooFewRounds.isEmpty()) {
      result = "too few rounds of " + String.join("; ", tooFewRounds);
    } else {
      result = target.isMetBy(worst.figure()) ? "met" : "**not met**";
    }
    Optional<Statistics> ours = worst.ours();
    String unit = target.peers().isEmpty() ? ours.map(f -> " " + f.unit().symbol()).orElse("") : "";
    return List.of(
        target.path(),
        target.measure()
            + (row.sizes().size() > 1 ? ", worst at " + Numbers.size(worst.size()) : ""),
        placement == Placement.ANY ? "" : name(placement),
        ours.map(Tables::median).orElse(""),
        worst
            .best()
            .map(peer -> peer.key().contender() + (peer.emulated() ? "" : ": " + median(peer)))
            .orElse(""),
        worst.ratio().map(Numbers::brief).orElse(""),
        limit(target) + unit,
        result);
  }

  static String ofRow(RowStatistics row) {
    boolean sized = row.sizes().stream().anyMatch(size -> size > 0);
    boolean hasPeers = !row.all().stream().allMatch(Statistics::isOurs);
    var heading = new ArrayList<>(sized ? List.of("Size", "Contender") : List.of("Contender"));
    for (Placement placement : row.placements()) {
      heading.add(placement == Placement.ANY ? "Median" : "Cores " + name(placement));
      heading.addAll(hasPeers ? List.of("To best peer") : List.of());
    }
    var lines = new ArrayList<List<String>>();
    for (long size : row.sizes()) {
      for (String contender : row.contenders()) {
        var line =
            new ArrayList<>(sized ? List.of(Numbers.size(size), contender) : List.of(contender));
        for (Placement placement : row.placements()) {
          Optional<Statistics> figure = row.of(contender, size, placement);
          Optional<Statistics> best = row.best(other -> !other.isOurs(), size, placement);
          line.add(figure.map(Tables::withRange).orElse(""));
          if (hasPeers) {
            line.add(
                figure
                    .flatMap(f -> best.map(peer -> Numbers.brief(f.median() / peer.median())))
                    .orElse(""));
          }
        }
        lines.add(line);
      }
    }
    return table(heading, lines);
  }

  static String name(Placement placement) {
    return placement.name().toLowerCase(Locale.ROOT);
  }

  private static String limit(Target target) {
    return (target.bound() == Target.Bound.AT_MOST ? "at most " : "at least ")
        + Numbers.brief(target.limit());
  }

  private static String median(Statistics figure) {
    return figure.emulated()
        ? "emulated"
        : Numbers.brief(figure.median()) + " " + figure.unit().symbol();
  }

  private static String withRange(Statistics figure) {
    String range =
        figure.emulated() || figure.rounds() == 1
            ? ""
            : Numbers.brief(figure.least()) + " to " + Numbers.brief(figure.most()) + "; ";
    return "%s (%s%s)".formatted(median(figure), range, Amounts.count(figure.rounds(), "round"));
  }

  private static String table(List<String> heading, List<List<String>> lines) {
    if (lines.isEmpty()) {
      return "";
    }
    var text = new StringBuilder("| " + String.join(" | ", heading) + " |\n");
    text.append("|").append("---|".repeat(heading.size())).append('\n');
    lines.forEach(line -> text.append("| ").append(String.join(" | ", line)).append(" |\n"));
    return text.toString();
  }
}
