package io.nm4j.benchmarks.report;

import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.cli.report.Amounts;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The Markdown tables: one of the targets, and one for each row. */
final class Tables {
  /** A target is judged only with this many rounds of the contender and of each peer. */
  private static final int MIN_ROUNDS = 3;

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

  private static List<String> targetLine(Target target, RowStatistics row, Placement placement) {
    Optional<Statistics> ours = row.of(target.contender(), target.size(), placement);
    Optional<Statistics> best =
        row.best(
            figure -> target.peers().contains(figure.key().contender()), target.size(), placement);
    Optional<Double> ratio = ours.flatMap(our -> best.map(peer -> our.median() / peer.median()));
    List<String> tooFewRounds =
        Stream.concat(Stream.of(target.contender()), target.peers().stream())
            .filter(
                name ->
                    row.of(name, target.size(), placement).map(Statistics::rounds).orElse(0)
                        < MIN_ROUNDS)
            .toList();
    String result;
    if (!target.placements().contains(placement)) {
      result = "no target";
    } else if (!tooFewRounds.isEmpty()) {
      result = "too few rounds of " + String.join("; ", tooFewRounds);
    } else {
      double figure = target.peers().isEmpty() ? ours.orElseThrow().median() : ratio.orElseThrow();
      result = target.isMetBy(figure) ? "met" : "**not met**";
    }
    String unit = target.peers().isEmpty() ? ours.map(f -> " " + f.unit().symbol()).orElse("") : "";
    return List.of(
        target.path(),
        target.measure(),
        placement == Placement.ANY ? "" : name(placement),
        ours.map(Tables::median).orElse(""),
        best.map(peer -> peer.key().contender() + (peer.emulated() ? "" : ": " + median(peer)))
            .orElse(""),
        ratio.map(Numbers::brief).orElse(""),
        target.placements().contains(placement) ? limit(target) + unit : "",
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
