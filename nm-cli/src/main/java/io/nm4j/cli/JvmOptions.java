package io.nm4j.cli;

import io.nm4j.core.setting.Units;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that shape the JVM and the node of each rank. */
final class JvmOptions {
  @Option(
      names = "--driver",
      paramLabel = "D",
      description = "shm, ibverbs, tcp, a list of them, or auto (the default).")
  @Nullable String driver;

  @Option(
      names = "--device",
      paramLabel = "NAME",
      description = "The RDMA device, such as mlx5_0 or mlx5_0:1.")
  @Nullable String device;

  @Option(names = "-D", paramLabel = "NAME=VALUE", description = "A system property.")
  List<String> properties = new ArrayList<>();

  @Option(names = "-X", paramLabel = "OPTION", description = "A JVM option, such as -Xmx2g.")
  List<String> extended = new ArrayList<>();

  @Option(names = "-J", paramLabel = "OPTION", description = "Any JVM option, such as -J-ea.")
  List<String> others = new ArrayList<>();

  /** The options as {@code java} takes them. */
  List<String> toList() {
    var options = new ArrayList<String>();
    properties.forEach(property -> options.add("-D" + property));
    extended.forEach(option -> options.add("-X" + option));
    options.addAll(others);
    if (driver != null) {
      options.add("-Dnm4j.drivers=" + String.join(",", Units.words(driver)));
    }
    if (device != null) {
      options.add("-Dnm4j.ib.device=" + device);
    }
    return options;
  }
}
