package io.nm4j.cli;

import java.io.IOException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point of the nm4j tool. */
@Command(
    name = "nm4j",
    description = "Runs, measures and diagnoses programs that use nm4j.",
    subcommands = {
      RunCommand.class,
      ExecCommand.class,
      BenchCommand.class,
      ClasspathCommand.class,
      DoctorCommand.class,
      PingCommand.class,
      ReportCommand.class,
      StatCommand.class
    },
    footer = "%nExample:%n  nm4j run -n 4 examples/WordCount.java README.md")
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private Main() {}

  public static void main(String[] args) {
    System.exit(tool().execute(args));
  }

  static CommandLine tool() {
    var tool =
        new CommandLine(new Main())
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((e, _) -> misused(e))
            .setExecutionExceptionHandler((e, _, _) -> failed(e));
    // Whatever follows PROGRAM belongs to the program.
    tool.getSubcommands().values().stream()
        .filter(command -> command.getMixins().containsKey("program"))
        .forEach(command -> command.setStopAtPositional(true));
    return tool;
  }

  private static int misused(ParameterException e) {
    CommandLine command = e.getCommandLine();
    if (command.getParent() == null && !(e instanceof UnmatchedArgumentException)) {
      command.usage(command.getErr());
    } else {
      command.getErr().println("nm4j: " + withoutSecrets(String.valueOf(e.getMessage())));
      UnmatchedArgumentException.printSuggestions(e, command.getErr());
      command.getErr().println("See \"" + command.getCommandSpec().qualifiedName() + " --help\".");
    }
    return CommandLine.ExitCode.USAGE;
  }

  /** An argument in the wrong place is repeated in the error, and may be a URL or a secret. */
  private static String withoutSecrets(String message) {
    return message
        .replaceAll("(nm4j:\\d+:)[\\w-]+", "$1...")
        .replaceAll("(?i)(secret=)[^']*", "$1...");
  }

  private static int failed(Exception e) throws Exception {
    if (!(e instanceof IOException)) {
      throw e;
    }
    System.err.println("nm4j: " + e.getMessage());
    return CommandLine.ExitCode.SOFTWARE;
  }
}
