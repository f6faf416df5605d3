package io.nm4j.integration.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads public-names.txt, in which the first word of a line is its kind. */
final class Pins {
  static final Path FILE = Path.of("src/test/resources/public-names.txt");

  private Pins() {}

  /** The lines of one kind, without their first word. */
  static List<String> of(String kind) {
    try {
      List<String> pins = select(kind, Files.readAllLines(FILE));
      assertThat(pins).as("the lines of the kind \"%s\" in %s", kind, FILE).isNotEmpty();
      return pins;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<String> select(String kind, List<String> lines) {
    return lines.stream()
        .filter(line -> line.startsWith(kind + " "))
        .map(line -> line.substring(kind.length() + 1))
        .toList();
  }
}
