package io.nm4j.benchmarks.report;

import static io.nm4j.benchmarks.model.Target.Bound.AT_LEAST;
import static io.nm4j.benchmarks.model.Target.Bound.AT_MOST;
import static io.nm4j.benchmarks.model.Unit.MILLIONS_PER_SECOND;
import static io.nm4j.benchmarks.model.Unit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.benchmarks.model.Unit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

class ReportTest {
  private static final double SIBLINGS = 20;
  private static final double NEAR = 50;
  private static final double FAR = 200;
  private static final Target AS_QUICK =
      Target.of("shm", "latency", "row", "nm4j", List.of("A", "B"), AT_MOST, 1);

  @TempDir Path directory;
  private final List<Measurement> rounds = new ArrayList<>();
  private Unit unit = NANOSECONDS;

  @Test
  void eachPlacementIsJudgedAgainstItsOwnBestPeer() {
    add("nm4j", NEAR, 90, 70, 500);
    add("A", NEAR, 100, 100, 100);
    add("B", NEAR, 150, 150, 150);
    add("nm4j", FAR, 400, 500, 700, 900);
    add("A", FAR, 500, 500, 500);
    add("B", FAR, 300, 300, 300);
    rounds.add(new Measurement("row", "B", 8, 1, unit, NEAR, FAR, false));

    assertThat(markdown(AS_QUICK))
        .contains("| shm | latency | near | 90 ns | A: 100 ns | 0.9 | at most 1 | met |")
        .contains("| shm | latency | far | 600 ns | B: 300 ns | 2 | at most 1 | **not met** |")
        .contains(
            "| 8 B | nm4j | 90 ns (70 to 500; 3 rounds) | 0.9 | 600 ns (400 to 900; 4 rounds) | 2 |")
        .contains("19 of 20 rounds were kept");
  }

  @Test
  void theBestRateIsTheHighest() {
    unit = MILLIONS_PER_SECOND;
    add("nm4j", FAR, 30, 30, 30);
    add("A", FAR, 10, 10, 10);
    add("B", FAR, 20, 20, 20);
    Target faster = Target.of("shm", "rate", "row", "nm4j", List.of("A", "B"), AT_LEAST, 2);

    assertThat(markdown(faster)).contains("| B: 20 M/s | 1.5 | at least 2 | **not met** |");
  }

  @Test
  void aRowOfSeveralSizesIsJudgedAtItsWorst() {
    for (int size : List.of(8, 64, 512)) {
      rounds.add(Measurement.of("row", "nm4j", size, size == 64 ? 300 : size, unit));
      rounds.add(Measurement.of("row", "A", size, size == 64 ? 200 : 2 * size, unit));
    }
    Target target = Target.of("shm", "latency", "row", "nm4j", List.of("A"), AT_MOST, 1);

    assertThat(markdown(target.judgedFrom(1)))
        .contains("latency, worst at 64 B |  | 300 ns | A: 200 ns | 1.5 | at most 1 | **not met**");

    rounds.add(Measurement.of("row", "nm4j", 4096, 1, unit));
    assertThat(markdown(target.judgedFrom(1))).contains("| too few rounds of A |");
  }

  @Test
  void aTargetIsNotMetForWantOfAPeer() {
    add("nm4j", NEAR, 90, 90, 90);
    add("A", NEAR, 100, 100, 100);
    add("B", NEAR, 150, 150);
    var missing = List.of(new Results.Missing("B in row", "install the package b"));

    assertThat(new Report(new Results(List.of(), missing, rounds), List.of(AS_QUICK)).toMarkdown())
        .contains("| 0.9 | at most 1 | too few rounds of B |")
        .contains("- B in row: install the package b");
  }

  @Test
  void siblingsAreShownOnlyWhereTheyAreTheRule() {
    add("nm4j", NEAR, 90, 90);
    add("nm4j", SIBLINGS, 40, 40);
    assertThat(markdown()).contains("90 ns (90 to 90; 2 rounds)").doesNotContain("40 ns");

    add("nm4j", SIBLINGS, 40);
    assertThat(markdown()).contains("Cores siblings", "40 ns (40 to 40; 3 rounds)");
  }

  @Test
  void aTargetWithNoPeersLimitsTheValue() {
    add("nm4j", 0, 140, 160, 149);

    assertThat(markdown(Target.of("own", "cost", "row", "nm4j", List.of(), AT_MOST, 150)))
        .contains("| own | cost |  | 149 ns |  |  | at most 150 ns | met |");
  }

  @Test
  void emulatedFiguresAppearOnlyAsRatiosOfOneBoot() {
    Results both = boot(999, 111).and(boot(770, 700));

    assertThat(new Report(both, List.of(AS_QUICK)).toMarkdown())
        .contains("| emulated | A | 1.1 |")
        .doesNotContain("770", "700");
  }

  @Test
  void resultsSurviveTheirFileAndPool() throws IOException {
    add("nm4j \"quoted\"", NEAR, 90.25);
    var results = new Results(List.of("a run"), List.of(new Results.Missing("A", "gone")), rounds);
    new Report(results, List.of()).write(directory);
    Results read = Results.read(directory.resolve("results.json"));

    assertThat(read).isEqualTo(results);
    assertThat(new Report(read.and(read), List.of()).toMarkdown()).contains("; 2 rounds)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "[1]", "{}", "{\"runs\":[],\"missing\":[],\"measurements\":[{}]}"})
  void anotherFileIsRefusedByName(String text) throws IOException {
    Path file = Files.writeString(directory.resolve("other.json"), text);
    assertThatIOException()
        .isThrownBy(() -> Results.read(file))
        .withMessageContaining("other.json");
  }

  @Test
  void aSweepIsPlottedOnLogarithmicAxesWithAPanelForEachPlacement() throws Exception {
    for (double floor : List.of(NEAR, FAR)) {
      for (int size : List.of(10, 100, 1000)) {
        rounds.add(new Measurement("sweep", "A & <B>", size, size, unit, floor, floor, false));
      }
    }
    new Report(new Results(List.of(), List.of(), rounds), List.of()).write(directory);

    var svg =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(directory.resolve("sweep.svg").toFile());
    NodeList curves = svg.getElementsByTagName("polyline");
    assertThat(curves.getLength()).isEqualTo(2);
    assertThat(((Element) curves.item(1)).getAttribute("points"))
        .isEqualTo("70.0,300.0 257.5,167.5 445.0,35.0");
    assertThat(svg.getDocumentElement().getTextContent())
        .contains("A & <B>", "cores near", "cores far");
    assertThat(directory.resolve("results.md")).content().contains("![sweep](sweep.svg)");
  }

  private void add(String contender, double floor, double... values) {
    for (double value : values) {
      rounds.add(new Measurement("row", contender, 8, value, unit, floor, floor, false));
    }
  }

  private Results boot(double ours, double peers) {
    return new Results(
        List.of(),
        List.of(),
        List.of(
            Measurement.inGuest("row", "nm4j", 8, ours, unit),
            Measurement.inGuest("row", "A", 8, peers, unit)));
  }

  private String markdown(Target... targets) {
    return new Report(new Results(List.of(), List.of(), rounds), List.of(targets)).toMarkdown();
  }
}
