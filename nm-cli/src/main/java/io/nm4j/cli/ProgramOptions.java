package io.nm4j.cli;

import io.nm4j.cli.launch.ClassPath;
import io.nm4j.cli.launch.Program;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code run} and {@code exec} have in common: the program, and how to start it. */
final class ProgramOptions {
  @Mixin JvmOptions jvm = new JvmOptions();

  @Option(
      names = {"-cp", "--class-path"},
      paramLabel = "PATH",
      description = "The program's libraries and classes. Default: CLASSPATH.")
  String classPath = System.getenv().getOrDefault("CLASSPATH", "");

  @Option(
      names = "--counters",
      description = "Print each rank's counters on standard error when its World closes.")
  boolean counters;

  @Parameters(index = "0", paramLabel = "PROGRAM", description = "A .java file, a jar or a class.")
  String name = "";

  @Parameters(index = "1..*", paramLabel = "ARG", description = "The program's arguments.")
  List<String> arguments = new ArrayList<>();

  Program program() throws IOException {
    List<String> options = jvm.toList();
    if (counters) {
      options.add("-Dnm4j.world.counters=true");
    }
    return Program.find(name, ClassPath.parse(classPath), options, arguments);
  }
}
