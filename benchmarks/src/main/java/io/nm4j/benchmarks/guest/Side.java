package io.nm4j.benchmarks.guest;

import io.nm4j.cli.launch.Program;
import java.util.ArrayList;
import java.util.List;

/** The client and the server of each benchmark. Each has its own processor and RDMA device. */
enum Side {
  CLIENT(0, "rxe0"),
  SERVER(1, "rxe1");

  final String device;
  private final int processor;

  Side(int processor, String device) {
    this.processor = processor;
    this.device = device;
  }

  List<String> pinned(List<String> command) {
    List<String> pinned = new ArrayList<>(List.of("taskset", "-c", Integer.toString(processor)));
    pinned.addAll(command);
    return pinned;
  }

  /** The command for a JVM whose nodes use this side's device, and otherwise the defaults. */
  List<String> java(Class<?> main, List<String> arguments) {
    List<String> options = List.of("-Dnm4j.drivers=ibverbs", "-Dnm4j.ib.device=" + device);
    return pinned(Program.of(main, options, arguments).command());
  }
}
