package io.nm4j.cli;

import io.nm4j.cli.doctor.Doctor;
import io.nm4j.cli.launch.Program;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description = {
      "Checks this machine: the JVM, RDMA devices, limits and each driver.",
      "The status is 1 if it finds a problem, and 0 if there are at most warnings. A machine"
          + " without RDMA has no problem, unless --driver or --device asks for RDMA."
    },
    footer = "%nExamples:%n  nm4j doctor%n  nm4j doctor --driver ibverbs --device mlx5_0 --json")
final class DoctorCommand extends Subcommand {
  @Option(names = "--json", description = "Print one JSON object in place of the text.")
  boolean json;

  @Mixin JvmOptions jvm = new JvmOptions();

  /** The checks run in a JVM like a rank's, since this one has flags of its own. */
  @Override
  public Integer call() throws IOException, InterruptedException {
    List<String> arguments = json ? List.of(Doctor.JSON) : List.of();
    Program doctor = Program.of(Doctor.class, jvm.toList(), arguments);
    Process process = new ProcessBuilder(doctor.command()).inheritIO().start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
    int status = process.waitFor();
    if (status > 1) {
      throw new IOException(
          "the JVM that ran the checks ended with status %d; if it crashed in an RDMA library, try \"ibv_devinfo\""
              .formatted(status));
    }
    return status;
  }
}
