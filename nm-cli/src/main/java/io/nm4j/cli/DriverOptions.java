package io.nm4j.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose a node's drivers and its RDMA device. */
final class DriverOptions {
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
}
