package io.nm4j.integration.compatibility;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.integration.jobs.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The names in public-names.txt, which users have in their scripts and dashboards, still work. */
@EnabledOnOs(OS.LINUX)
class PublicNamesTest {
  private static final Path HERE = Path.of("").toAbsolutePath();
  private static final Pattern JSON_FIELD = Pattern.compile("\"([^\"]+)\"\\s*:");
  private static final List<String> REPORTED_KINDS =
      List.of("setting", "command", "flag", "choice", "gate-counter", "node-counter", "meter");

  @Nested
  class InTheCurrentBuild extends Checks {
    InTheCurrentBuild() {
      super(Version.CURRENT);
    }
  }

  /** Shows that the file describes the release, and that nobody has edited it to fit a change. */
  @Nested
  @Tag("full")
  @Timeout(value = 10, unit = MINUTES)
  class InTheRelease extends Checks {
    InTheRelease() {
      super(Version.RELEASED);
    }

    @Override
    void compare(String kind, List<String> found) {
      assertThat(found).as(kind).containsExactlyInAnyOrderElementsOf(Pins.of(kind));
    }
  }

  abstract static class Checks {
    private final Version version;

    Checks(Version version) {
      this.version = version;
    }

    static List<String> statuses() {
      return Pins.of("status");
    }

    static List<String> jsonObjects() {
      return Pins.of("json");
    }

    void compare(String kind, List<String> found) {
      assertThat(Pins.of(kind)).as("released names of the kind %s", kind).isSubsetOf(found);
    }

    @Test
    void settingsCommandsFlagsAndCountersAreThere() throws Exception {
      List<String> reporter =
          version.java(NameReporter.class.getName(), List.of(Pins.FILE.toString()));
      Command report = Command.run(HERE, reporter).succeeded();
      System.err.print(report.err());
      List<String> lines = report.out().lines().toList();
      assertAll(REPORTED_KINDS.stream().map(kind -> () -> compare(kind, Pins.select(kind, lines))));
    }

    @Test
    void everySettingIsReadFromItsEnvironmentVariable() throws Exception {
      assertEverySettingIsGiven(version.tool(Pins.of("environment"), words("doctor --json")));
    }

    @Test
    @Tag("full")
    void everySettingIsReadFromItsSystemProperty() throws Exception {
      var arguments = new ArrayList<>(words("doctor --json"));
      for (String pin : Pins.of("setting")) {
        arguments.add("-Dnm4j." + pin.split(" \\| ", 2)[0].replace(" = ", "="));
      }
      assertEverySettingIsGiven(version.tool(List.of(), arguments));
    }

    @Tag("full")
    @ParameterizedTest
    @MethodSource("statuses")
    void theToolExitsWith(String pin) throws Exception {
      String[] parts = pin.split(": ", 2);
      String[] pipeline = parts[1].split(" \\| ", 2);
      String script =
          pipeline.length == 1 ? "exec \"$@\"" : "set -o pipefail; \"$@\" | " + pipeline[1];
      // A shell's background jobs ignore SIGINT, and pass that on to their children.
      var command =
          new ArrayList<>(List.of("env", "--default-signal", "bash", "-c", script, "bash"));
      try (Node node = Node.open(NodeConfig.defaults().with("drivers", "tcp"))) {
        command.addAll(version.java(Version.TOOL, expand(pipeline[0], node)));
        Command ended = Command.run(HERE, command);
        assertThat(ended.status()).as(ended.err()).isEqualTo(Integer.parseInt(parts[0]));
      }
    }

    @Tag("full")
    @ParameterizedTest
    @MethodSource("jsonObjects")
    void theToolPrintsTheJsonFields(String pin) throws Exception {
      String[] parts = pin.split(": ", 2);
      try (Node node = Node.open(NodeConfig.defaults().with("drivers", "tcp"))) {
        String json = version.tool(List.of(), expand(parts[0], node)).succeeded().out();
        assertThat(fields(json)).containsAll(words(parts[1]));
      }
    }

    private void assertEverySettingIsGiven(Command doctor) {
      var settings = Pattern.compile("\"settings\"\\s*:\\s*\\{([^}]*)}").matcher(doctor.out());
      assertThat(settings.find()).as("the settings in %s", doctor).isTrue();
      assertThat(fields(settings.group(1)))
          .containsAll(Pins.of("setting").stream().map(pin -> words(pin).getFirst()).toList());
    }

    private static List<String> expand(String arguments, Node node) {
      return words(arguments).stream().flatMap(word -> expand(node, word)).toList();
    }

    private static Stream<String> expand(Node node, String word) {
      return switch (word) {
        case "RANK" -> Stream.of("-cp", Version.testClasses(), RankProgram.class.getName());
        case "LIVE_URL" -> Stream.of(node.url().encode());
        case "DEAD_URL" -> {
          try (Node gone = Node.open(NodeConfig.defaults().with("drivers", "shm"))) {
            yield Stream.of(gone.url().encode());
          }
        }
        default -> Stream.of(word);
      };
    }

    private static List<String> fields(String json) {
      return JSON_FIELD.matcher(json).results().map(field -> field.group(1)).toList();
    }

    private static List<String> words(String text) {
      return List.of(text.split(" "));
    }
  }
}
