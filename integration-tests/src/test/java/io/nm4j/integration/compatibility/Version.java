package io.nm4j.integration.compatibility;

import static java.io.File.pathSeparator;

import io.nm4j.integration.contract.ChildClassPath;
import io.nm4j.integration.jobs.Command;
import io.nm4j.integration.release.Release;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A build of nm4j on which a child JVM can run the tool or a program of this package. */
enum Version {
  RELEASED,
  CURRENT;

  static final String TOOL = "io.nm4j.cli.Main";

  /** These JVMs live too briefly to repay the optimising compiler. */
  static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  Version other() {
    return this == RELEASED ? CURRENT : RELEASED;
  }

  /** The command line that runs a class on this build. */
  List<String> java(String mainClass, List<String> arguments) {
    var command = new ArrayList<>(List.of(Release.JDK.resolve("bin/java").toString()));
    command.addAll(QUICK_START);
    command.addAll(List.of("-ea", "--enable-native-access=ALL-UNNAMED", "-cp", classPath()));
    command.add(mainClass);
    command.addAll(arguments);
    return command;
  }

  /** Runs this build's tool to its end, with {@code NAME=VALUE} added to its environment. */
  Command tool(List<String> environment, List<String> arguments)
      throws IOException, InterruptedException {
    var command = new ArrayList<>(List.of("env"));
    command.addAll(environment);
    command.addAll(java(TOOL, arguments));
    return Command.run(Path.of("").toAbsolutePath(), command);
  }

  private String classPath() {
    if (this == CURRENT) {
      return ChildClassPath.VALUE;
    }
    // Micrometer is optional, so the release does not bring it.
    Stream<String> micrometer =
        Stream.of(ChildClassPath.VALUE.split(pathSeparator))
            .filter(entry -> Path.of(entry).getFileName().toString().startsWith("micrometer-"));
    return Stream.concat(Stream.of(ReleasedBuild.classPath(), testClasses()), micrometer)
        .collect(Collectors.joining(pathSeparator));
  }

  static String testClasses() {
    var location = Version.class.getProtectionDomain().getCodeSource().getLocation();
    return Path.of(URI.create(location.toString())).toString();
  }
}
