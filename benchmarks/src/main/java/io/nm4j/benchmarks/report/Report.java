package io.nm4j.benchmarks.report;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Formats results as Markdown tables and SVG plots. Immutable. */
public final class Report {
  private final Results results;
  private final List<Target> targets;
  private final List<RowStatistics> rows;

  public Report(Results results, List<Target> targets) {
    this.results = results;
    this.targets = targets;
    rows =
        results.measurements().stream()
            .map(Measurement::row)
            .distinct()
            .map(row -> new RowStatistics(row, results.measurements()))
            .toList();
  }

  /** Writes results.json, results.md, and a plot for each row with several sizes. */
  public void write(Path directory) throws IOException {
    Files.createDirectories(directory);
    Files.writeString(directory.resolve("results.json"), results.toJson());
    Files.writeString(directory.resolve("results.md"), toMarkdown());
    for (RowStatistics row : rows) {
      if (Plot.canPlot(row)) {
        Files.writeString(directory.resolve(row.name + ".svg"), Plot.of(row));
      }
    }
  }

  public String toMarkdown() {
    var text = new StringBuilder("# Benchmark results\n\n");
    results.runs().forEach(run -> text.append("- ").append(run).append('\n'));
    for (RowStatistics row : rows) {
      text.append("\n## ").append(row.name).append("\n\n").append(Tables.ofRow(row));
      if (row.kept() < row.measured()) {
        text.append(
            "\nBy their floors, %d of %d rounds were kept.\n"
                .formatted(row.kept(), row.measured()));
      }
      if (Plot.canPlot(row)) {
        text.append("\n![%s](%s.svg)\n".formatted(row.name, row.name));
      }
    }
    String targetTable = Tables.ofTargets(targets, rows);
    if (!targetTable.isEmpty()) {
      text.append("\n## Targets\n\n").append(targetTable);
    }
    if (!results.missing().isEmpty()) {
      text.append("\n## Not measured\n\n");
      for (Results.Missing missing : results.missing()) {
        text.append("- %s: %s\n".formatted(missing.contender(), missing.reason()));
      }
    }
    return text.toString();
  }
}
