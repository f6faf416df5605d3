package io.nm4j.integration.compatibility;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.nm4j.Connection;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.micrometer.NodeMetrics;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.SortedSet;
import java.util.TreeSet;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * A program that prints the names of the build that it runs on, as lines of public-names.txt. It
 * runs on the release too, so it may use only the released API.
 */
final class NameReporter {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final SortedSet<String> lines = new TreeSet<>();

  /** Takes the path of public-names.txt, for the values of settings to try. */
  public static void main(String[] arguments) throws Exception {
    var reporter = new NameReporter();
    for (String line : Files.readAllLines(Path.of(arguments[0]))) {
      if (line.startsWith("setting ")) {
        reporter.trySetting(line);
      }
    }
    new CommandLine(Class.forName(Version.TOOL)).getSubcommands().forEach(reporter::addCommand);
    List.of("shm", "ibverbs", "tcp").forEach(reporter::addCounters);
    reporter.lines.forEach(System.out::println);
  }

  /** Repeats the line if the setting is known and takes every value on it. */
  private void trySetting(String line) {
    String[] parts = line.substring("setting ".length()).split(" = ", 2);
    try {
      for (String value : parts[1].split(" \\| ", -1)) {
        // An unknown name is ignored, and so is absent from the text.
        if (NodeConfig.defaults()
            .with(parts[0], value)
            .toString()
            .equals(NodeConfig.defaults().toString())) {
          return;
        }
      }
      lines.add(line);
    } catch (IllegalArgumentException e) {
      System.err.println(e.getMessage());
    }
  }

  private void addCommand(String name, CommandLine command) {
    lines.add("command " + name);
    for (OptionSpec option : command.getCommandSpec().options()) {
      for (String flag : option.names()) {
        lines.add("flag " + name + " " + flag + (option.arity().max() > 0 ? " VALUE" : ""));
      }
      addChoices(name + " " + option.longestName(), option);
    }
    command.getCommandSpec().positionalParameters().forEach(word -> addChoices(name, word));
  }

  private void addChoices(String before, ArgSpec argument) {
    if (argument.completionCandidates() != null) {
      for (String choice : argument.completionCandidates()) {
        lines.add("choice " + before + " " + choice.toLowerCase(Locale.ROOT));
      }
    }
  }

  /** Some counters appear only with a secret, or with the first gate or connection. */
  private void addCounters(String driver) {
    NodeConfig config =
        NodeConfig.defaults()
            .with("drivers", driver)
            .with("ib.device", "soft")
            .with("secret", "names");
    try (Node server = Node.open(config);
        Node client = Node.open(config)) {
      server.listen("names").subscribe();
      Connection connection = client.connect(server.url(), "names").block(TIMEOUT);
      connection.gate().counters().keySet().forEach(name -> lines.add("gate-counter " + name));
      client.counters().keySet().forEach(name -> lines.add("node-counter " + name));

      var registry = new SimpleMeterRegistry();
      new NodeMetrics(client).bindTo(registry);
      registry.forEachMeter(meter -> lines.add("meter " + meter.getId().getName()));
    }
  }
}
