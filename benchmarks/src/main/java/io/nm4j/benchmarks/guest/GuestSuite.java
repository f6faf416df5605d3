package io.nm4j.benchmarks.guest;

import static io.nm4j.benchmarks.host.Host.isInstalled;
import static io.nm4j.benchmarks.model.Target.Bound.AT_LEAST;
import static io.nm4j.benchmarks.model.Target.Bound.AT_MOST;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.benchmarks.suite.RunContext;
import io.nm4j.benchmarks.suite.Suite;
import io.nm4j.cli.launch.ClassPath;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Boots the RDMA guest once, runs {@link GuestRunner} in it, and records what that prints. */
public final class GuestSuite implements Suite {
  private static final String LIMIT_SECONDS = "420";

  @Override
  public String name() {
    return "guest";
  }

  @Override
  public List<String> rows() {
    return Stream.of(GuestRow.values()).map(row -> row.label).toList();
  }

  @Override
  public List<Target> targets() {
    return List.of(
        target(
            "8 B latency", GuestRow.LATENCY, GuestRunner.NM4J, GuestRunner.SEND_LAT, AT_MOST, 1.3),
        target("64 B stream", GuestRow.RATE, GuestRunner.NM4J, GuestRunner.SEND_BW, AT_LEAST, 10),
        target(
            "1 MiB stream, allocated buffers",
            GuestRow.BANDWIDTH,
            GuestRunner.NM4J_ALLOCATED,
            GuestRunner.READ_BW,
            AT_LEAST,
            0.85));
  }

  @Override
  public void measure(RunContext run) throws IOException, InterruptedException {
    Optional<Path> script = script();
    if (script.isEmpty()
        || !isInstalled("qemu-system-x86_64")
        || !isInstalled(GuestRunner.SEND_LAT)) {
      run.missing(
          "the RDMA guest",
          "it needs perftest, and integration-tests/rxe-vm with the packages that its header lists");
      return;
    }
    List<String> arguments = new ArrayList<>();
    Stream.of(GuestRow.values())
        .filter(row -> run.wants(row.label))
        .map(GuestRow::name)
        .forEach(arguments::add);
    if (run.isSmokeTest()) {
      arguments.add(GuestRunner.SMOKE);
    }
    if (isInstalled(PerftestRunner.UCX)) {
      arguments.add(GuestRunner.WITH_UCX);
    } else {
      run.missing("UCX in the guest", "install ucx-utils");
    }
    List<String> command = new ArrayList<>(List.of(script.get().toString()));
    command.addAll(Side.CLIENT.java(GuestRunner.class, arguments));
    ProcessBuilder builder = new ProcessBuilder(command).directory(run.scratch().toFile());
    builder.environment().put("RXE_TIMEOUT", LIMIT_SECONDS);
    run.progress("booting the guest");
    readOutput(builder.redirectErrorStream(true).start(), run);
  }

  private static void readOutput(Process guest, RunContext run)
      throws IOException, InterruptedException {
    try (BufferedReader output = guest.inputReader()) {
      output.lines().forEach(line -> onLine(line, run));
      if (guest.waitFor() != 0) {
        throw new IOException(
            "the guest ended with %d; its output is above".formatted(guest.exitValue()));
      }
    } finally {
      guest.descendants().forEach(ProcessHandle::destroy);
      guest.destroy();
    }
  }

  private static void onLine(String line, RunContext run) {
    if (line.startsWith(GuestRunner.RESULT)) {
      String[] fields = line.split("\t", -1);
      GuestRow row = GuestRow.valueOf(fields[1]);
      double figure = Double.parseDouble(fields[3]);
      run.record(Measurement.inGuest(row.label, fields[2], row.size, figure, row.quantity.unit()));
    } else {
      run.progress("guest: " + line);
    }
  }

  private static Target target(
      String measure,
      GuestRow row,
      String contender,
      String peer,
      Target.Bound bound,
      double limit) {
    return Target.of(
        "ibverbs, emulated", measure, row.label, contender, List.of(peer), bound, limit);
  }

  /** The guest's script, in the source tree that these classes were built in. */
  private static Optional<Path> script() {
    return ClassPath.tool().entries().stream()
        .flatMap(entry -> Stream.iterate(entry, folder -> folder != null, Path::getParent))
        .map(folder -> folder.resolve("integration-tests/rxe-vm"))
        .filter(Files::isExecutable)
        .findFirst();
  }
}
