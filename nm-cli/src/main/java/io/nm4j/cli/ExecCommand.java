package io.nm4j.cli;

import io.nm4j.cli.launch.AotCache;
import io.nm4j.cli.launch.Program;
import io.nm4j.ffi.Exec;
import io.nm4j.ffi.NativeException;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "exec",
    description = "Becomes one rank of a job, for srun, mpiexec and mpirun to start.",
    footer = "%nExample:%n  srun --mpi=pmix -K1 -n 64 nm4j exec examples/Jacobi.java")
final class ExecCommand extends Subcommand {
  @Mixin ProgramOptions program = new ProgramOptions();

  /** Replaces this process, as a child would not get the launcher's socket or signals. */
  @Override
  public Integer call() throws IOException {
    AotCache cache = AotCache.open();
    Program rank = cache.apply(program.program(), 1);
    cache.buildIfMissing();
    NativeException failure = Exec.replaceProcess(rank.command());
    throw new IOException(failure.getMessage(), failure);
  }
}
