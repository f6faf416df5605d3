package io.nm4j.cli;

import io.nm4j.core.setting.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The options for the JVM and the node of each rank. */
final class JvmOptions {
  @Mixin DriverOptions node = new DriverOptions();

  @Option(names = "-D", paramLabel = "NAME=VALUE", description = "A system property.")
  List<String> properties = new ArrayList<>();

  @Option(names = "-X", paramLabel = "OPTION", description = "A JVM option, such as -Xmx2g.")
  List<String> extended = new ArrayList<>();

  @Option(
      names = "-J",
      paramLabel = "OPTION",
      description = "Any JVM option, such as -J-ea.",
      parameterConsumer = Verbatim.class)
  List<String> others = new ArrayList<>();

  /** The options as {@code java} takes them. */
  List<String> toList() {
    var options = new ArrayList<String>();
    properties.forEach(property -> options.add("-D" + property));
    extended.forEach(option -> options.add("-X" + option));
    options.addAll(others);
    if (node.driver != null) {
      options.add("-Dnm4j.drivers=" + String.join(",", Units.words(node.driver)));
    }
    if (node.device != null) {
      options.add("-Dnm4j.ib.device=" + node.device);
    }
    return options;
  }

  /** Takes a value even if it looks like one of our own options, as {@code -Xmx2g} does. */
  static final class Verbatim implements IParameterConsumer {
    @Override
    @SuppressWarnings("JdkObsolete") // The signature is picocli's.
    public void consumeParameters(Stack<String> args, ArgSpec option, CommandSpec command) {
      if (args.isEmpty()) {
        throw new ParameterException(command.commandLine(), "-J needs an option, as in -J-ea");
      }
      option.<List<String>>getValue().add(args.pop());
    }
  }
}
