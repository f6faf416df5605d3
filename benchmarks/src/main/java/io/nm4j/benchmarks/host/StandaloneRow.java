package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Unit;
import io.nm4j.benchmarks.suite.RunContext;
import io.nm4j.cli.launch.Program;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A row of programs that run one at a time, and each print their figures on one line. */
record StandaloneRow(String name, Unit unit, int rounds, List<Entry> entries) implements HostRow {
  /** A program, and the names of the figures that it prints. */
  record Entry(Program program, List<String> figures) {}

  @Override
  public void measure(RunContext run, Host host, LatencyFloor floor) throws InterruptedException {
    for (Entry entry : entries) {
      try {
        for (int i = run.isSmokeTest() ? 1 : rounds; i > 0; i--) {
          List<String> lines = host.run(name, Map.of(), entry.program.command()).lines().toList();
          record(run, entry.figures, lines);
        }
      } catch (IOException e) {
        run.missing(entry.figures.getFirst() + " in " + name, String.valueOf(e.getMessage()));
      }
    }
  }

  private void record(RunContext run, List<String> figures, List<String> lines) throws IOException {
    String[] values =
        lines.stream()
            .filter(line -> line.matches("-?\\d[-\\d.E ]*"))
            .findFirst()
            .orElseThrow(() -> new IOException("it printed no result: " + lines))
            .split(" ", -1);
    for (int i = 0; i < figures.size(); i++) {
      run.record(Measurement.of(name, figures.get(i), 0, Double.parseDouble(values[i]), unit));
    }
  }
}
