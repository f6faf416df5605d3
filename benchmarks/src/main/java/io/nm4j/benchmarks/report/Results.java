package io.nm4j.benchmarks.report;

import com.google.gson.Gson;
import io.nm4j.benchmarks.model.Measurement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Every round of one or more runs, kept or not. It is what the JSON file holds.
 *
 * @param runs for each run, its command, date and machine
 */
public record Results(List<String> runs, List<Missing> missing, List<Measurement> measurements) {
  /** A contender that could not be measured. */
  public record Missing(String contender, String reason) {}

  public Results {
    runs = List.copyOf(runs);
    missing = List.copyOf(missing);
    measurements = List.copyOf(measurements);
  }

  public static Results read(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw new IOException("there is no file " + file);
    }
    try {
      return Objects.requireNonNull(new Gson().fromJson(Files.readString(file), Results.class));
    } catch (RuntimeException e) {
      throw new IOException(file + " is not a results.json of this program: " + e.getMessage(), e);
    }
  }

  /** Pools the rounds. A later emulated row replaces an earlier one, as boots differ in speed. */
  public Results and(Results later) {
    Set<String> replaced =
        later.measurements.stream()
            .filter(Measurement::emulated)
            .map(Measurement::row)
            .collect(Collectors.toSet());
    return new Results(
        Stream.concat(runs.stream(), later.runs.stream()).toList(),
        Stream.concat(missing.stream(), later.missing.stream()).distinct().toList(),
        Stream.concat(
                measurements.stream().filter(m -> !replaced.contains(m.row())),
                later.measurements.stream())
            .toList());
  }

  /** One round a line, for grep and for diff. */
  String toJson() {
    return "{\"runs\":%s,\n\"missing\":%s,\n\"measurements\":%s}\n"
        .formatted(lines(runs), lines(missing), lines(measurements));
  }

  private static String lines(List<?> items) {
    Gson gson = new Gson().newBuilder().disableHtmlEscaping().create();
    return items.stream().map(gson::toJson).collect(Collectors.joining(",\n", "[\n", "]"));
  }
}
