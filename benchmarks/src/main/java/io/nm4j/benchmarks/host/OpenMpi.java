package io.nm4j.benchmarks.host;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Two ranks of Open MPI, each pinned to its core and started for each round. */
final class OpenMpi implements Implementation {
  static final String NAME = "Open MPI";
  private static final String MPIRUN = "mpirun.openmpi";
  private static final String MPICC = "mpicc.openmpi";
  private static final String NETPIPE = "NPopenmpi";

  /** NetPIPE repeats each size so often, and reports the fastest. */
  private static final int NETPIPE_TRIALS = 3;

  /** NetPIPE's clock has microsecond steps, and fewer repeats could take none. */
  private static final int LEAST_REPEATS = 32;

  /** What the ranks run. */
  enum Test {
    PING_PONG,
    STREAM,
    ALLREDUCE
  }

  private final String transport;
  private final Test test;
  private @Nullable Host host;

  OpenMpi(String driver, Test test) {
    this.transport = driver.equals("shm") ? "self,vader" : "self,tcp --mca btl_tcp_if_include lo";
    this.test = test;
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void start(Host host) throws IOException, InterruptedException {
    this.host = host;
    Host.require(MPIRUN, "openmpi-bin");
    host.requireNamespace();
    if (test != Test.ALLREDUCE) {
      Host.require(NETPIPE, "netpipe-openmpi");
      return;
    }
    Host.require(MPICC, "libopenmpi-dev");
    Host.require("gcc", "gcc");
    Path source = host.temporary().resolve("allreduce.c");
    try (InputStream text = OpenMpi.class.getResourceAsStream("allreduce.c")) {
      Files.copy(Objects.requireNonNull(text), source, StandardCopyOption.REPLACE_EXISTING);
    }
    var _ =
        host.run(
            "mpicc", Map.of(), List.of(MPICC, "-O2", "-o", file("allreduce"), source.toString()));
  }

  @Override
  public double runRound(int size, int count) throws IOException, InterruptedException {
    if (test == Test.ALLREDUCE) {
      return nanosPerCall(mpirun(List.of(file("allreduce"), "" + size, "" + count)));
    }
    String options =
        "%s -l %d -u %d -p 0 -n %d%s -o"
            .formatted(
                NETPIPE,
                size,
                size,
                Math.max(LEAST_REPEATS, count / NETPIPE_TRIALS),
                test == Test.STREAM ? " -s" : "");
    var program = new ArrayList<>(List.of(options.split(" ")));
    program.add(file("np.out"));
    var _ = mpirun(program);
    double nanos = nanosPerMessage(Files.readString(Path.of(file("np.out"))));
    return test == Test.PING_PONG ? 2 * nanos : nanos;
  }

  /**
   * Reads NetPIPE's line of bytes, speed and seconds. The seconds have only 10 ns steps, so this
   * takes the speed, which is in units of 2^20 bits a second.
   */
  static double nanosPerMessage(String output) throws IOException {
    String[] fields = output.strip().split("\\s+", -1);
    if (fields.length != 3 || !fields[0].matches("\\d+") || !fields[1].matches("\\d+\\.\\d+")) {
      throw new IOException(NETPIPE + " wrote no result: " + output.strip());
    }
    return 1e9
        * Byte.SIZE
        * Long.parseLong(fields[0])
        / (Double.parseDouble(fields[1]) * (1 << 20));
  }

  static double nanosPerCall(String output) throws IOException {
    return output
        .lines()
        .filter(line -> line.matches("[\\d.]+ ns a call"))
        .map(line -> Double.parseDouble(line.split(" ", 2)[0]))
        .findFirst()
        .orElseThrow(() -> new IOException("allreduce printed no result: " + output.strip()));
  }

  private String mpirun(List<String> program) throws IOException, InterruptedException {
    Host host = Objects.requireNonNull(this.host);
    // Open MPI yields in every poll if it thinks the cores are oversubscribed; turn that off.
    String options =
        "--allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 0"
            + " --mca pml ob1 --mca btl "
            + transport;
    var command = new ArrayList<>(List.of((MPIRUN + " " + options).split(" ")));
    for (int rank = 0; rank < 2; rank++) {
      command.addAll(rank == 0 ? List.of() : List.of(":"));
      command.addAll(List.of("-np", "1", "taskset", "-c", host.core(rank)));
      command.addAll(program);
    }
    return host.run("mpirun", Map.of(), command);
  }

  private String file(String name) {
    return Objects.requireNonNull(host).temporary().resolve(name).toString();
  }
}
