package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.RunContext;
import io.nm4j.benchmarks.model.Unit;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A row of programs that run alone, and end on a line with a number for each of their figures. */
record StandaloneRow(String name, Unit unit, int rounds, List<Program> programs)
    implements HostRow {
  /** A command, and the names of the figures that it prints. */
  record Program(List<String> command, List<String> figures) {}

  @Override
  public void measure(RunContext run, Host host, LatencyFloor floor) throws InterruptedException {
    for (Program program : programs) {
      try {
        for (int i = run.isSmokeTest() ? 1 : rounds; i > 0; i--) {
          List<String> lines = host.run(name, Map.of(), program.command).lines().toList();
          record(run, program.figures, lines);
        }
      } catch (IOException e) {
        run.missing(program.figures.getFirst() + " in " + name, String.valueOf(e.getMessage()));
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
