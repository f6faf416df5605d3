package io.nm4j.integration.release;

import io.nm4j.integration.jobs.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The Maven that runs this build, with its settings, for building another project. */
public final class Maven {
  /** Maven and each javac that it forks live too briefly to repay the optimising compiler. */
  private static final String QUICK_START = "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1";

  private Maven() {}

  /** Fails with Maven's output unless the build succeeds. */
  public static void run(Path project, String... arguments)
      throws IOException, InterruptedException {
    var command = new ArrayList<>(List.of("env", "JAVA_HOME=" + Release.JDK, QUICK_START));
    command.add(Path.of(System.getProperty("maven.home"), "bin", "mvn").toString());
    command.addAll(List.of("-B", "-q"));
    String settings = System.getProperty("maven.settings", "");
    if (Files.isRegularFile(Path.of(settings))) {
      command.addAll(List.of("--settings", settings));
    }
    command.addAll(List.of(arguments));
    Command.run(project, command).succeeded();
  }
}
