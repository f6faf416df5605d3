package io.nm4j.benchmarks.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Starts ranks of {@code worker.c}. Two are pinned to a core each, and more share both cores. */
record OpenMpi(String driver, int ranks) implements Workers.Launch {
  static final String NAME = "Open MPI";

  static Workers workers(String driver, int ranks) {
    return new Workers("mpi " + driver + " " + ranks, ranks, null, new OpenMpi(driver, ranks));
  }

  @Override
  public List<List<String>> commands(Host host, String sockets)
      throws IOException, InterruptedException {
    // Debian's plain mpirun may be MPICH's.
    Path mpirun = host.peer("openmpi-bin", "mpirun.openmpi", "mpirun");
    host.requireNamespace();
    String program = compile(host, mpirun);
    // Open MPI yields in every poll if it counts more ranks than cores, but it ignores taskset.
    String options =
        "--allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle "
            + (ranks > 2 ? 1 : 0)
            + " --mca pml ob1 --mca btl "
            + (driver.equals("shm") ? "self,vader" : "self,tcp --mca btl_tcp_if_include lo");
    var command = new ArrayList<>(List.of(options.split(" ")));
    command.addFirst(mpirun.toString());
    if (ranks > 2) {
      command.addAll(List.of("-np", Integer.toString(ranks), program, sockets));
    } else {
      command.addAll(List.of("-np", "1", "taskset", "-c", host.core(0), program, sockets, ":"));
      command.addAll(List.of("-np", "1", "taskset", "-c", host.core(1), program, sockets));
    }
    return List.of(command);
  }

  private static String compile(Host host, Path mpirun) throws IOException, InterruptedException {
    Path program = host.temporary().resolve("worker");
    if (!Files.exists(program)) {
      host.notePeer(NAME, mpirun, "--version");
      String mpicc = String.valueOf(mpirun.getFileName()).replace("mpirun", "mpicc");
      Host.require("gcc", "gcc");
      String compiler = host.peer("libopenmpi-dev", mpicc).toString();
      String source = host.extract("worker.c", "worker.c").toString();
      List<String> command = List.of(compiler, "-O2", "-o", program.toString(), source);
      // A packaged mpicc may name a compiler that only its packager had.
      var _ = host.run("mpicc", Map.of("OMPI_CC", "gcc"), command);
    }
    return program.toString();
  }
}
