package io.nm4j.benchmarks.suite;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.report.Numbers;
import io.nm4j.benchmarks.report.Results;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Collects what the suites measure, and shows it as it comes. One thread at a time. */
public final class RunContext {
  private final Set<String> rows;
  private final boolean smokeTest;
  private final Path scratch;
  private final @Nullable Path peers;
  private final Set<String> peerVersions = new TreeSet<>();
  private final PrintWriter console;
  private final long start = System.nanoTime();
  private final List<Measurement> measurements = new ArrayList<>();
  private final List<Results.Missing> missing = new ArrayList<>();

  public RunContext(
      Set<String> rows,
      boolean smokeTest,
      Path scratch,
      @Nullable Path peers,
      PrintWriter console) {
    this.peers = peers;
    this.rows = rows;
    this.smokeTest = smokeTest;
    this.scratch = scratch;
    this.console = console;
  }

  public boolean wants(String row) {
    return rows.contains(row);
  }

  /** Whether to skip the warm-up and run the shortest rounds, only to check that all works. */
  public boolean isSmokeTest() {
    return smokeTest;
  }

  /** A directory for logs and programs, beside the results. */
  public Path scratch() {
    return scratch;
  }

  /** The prefix under which UCX and Open MPI are installed, or null to search the PATH. */
  public @Nullable Path peers() {
    return peers;
  }

  public void notePeer(String nameAndVersion) {
    peerVersions.add(nameAndVersion);
  }

  public void progress(String line) {
    Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
    console.printf("%d:%02d %s%n", elapsed.toMinutes(), elapsed.toSecondsPart(), line).flush();
  }

  public void record(Measurement round) {
    measurements.add(round);
    String floors =
        round.placement() == Placement.ANY
            ? round.emulated() ? "emulated" : ""
            : String.format(
                Locale.ROOT,
                "%s (%.0f, %.0f)",
                round.placement().name().toLowerCase(Locale.ROOT),
                round.floorBefore(),
                round.floorAfter());
    progress(
        "%s: %-28s %8s %8s %-4s %s"
            .formatted(
                round.row(),
                round.contender(),
                Numbers.size(round.size()),
                Numbers.brief(round.value()),
                round.unit().symbol(),
                floors)
            .stripTrailing());
  }

  /** Puts in the report that a contender could not be measured, and why or what to install. */
  public void missing(String contender, String reason) {
    missing.add(new Results.Missing(contender, reason));
    progress("cannot measure " + contender + ": " + reason);
  }

  public Results results(String description) {
    String versions = peerVersions.isEmpty() ? "" : "; " + String.join(", ", peerVersions);
    return new Results(List.of(description + versions), missing, measurements);
  }
}
