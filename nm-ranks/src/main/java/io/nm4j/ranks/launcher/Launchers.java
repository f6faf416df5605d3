package io.nm4j.ranks.launcher;

import io.nm4j.ffi.NativeException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** Finds the launcher of this process from its environment. */
public final class Launchers {
  /** The path of the Unix socket on which {@code nm4j run} speaks PMI-1. */
  public static final String SOCKET = "PMI_NM4J_SOCKET";

  /** Variables that give the job's size, even where the launcher offers neither PMI nor PMIx. */
  private static final List<String> SIZE_VARIABLES =
      List.of("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS");

  private static final AtomicBoolean INHERITED_SOCKET_TAKEN = new AtomicBoolean();

  private Launchers() {}

  /**
   * Connects to the launcher. Only an environment with no launcher's variables gives a job of one
   * rank, so a broken launcher never starts many such jobs.
   *
   * @param timeout for the whole of joining, fences included
   */
  public static Launcher connect(Map<String, String> environment, Duration timeout)
      throws IOException {
    var deadline = new Deadline(timeout);
    // Nested launchers pass the outer one's variables on, so the inner one is tried first.
    if (environment.containsKey(SOCKET)) {
      return connectPmi(environment, SOCKET, deadline);
    }
    boolean pmix =
        environment.containsKey("PMIX_NAMESPACE") || environment.containsKey("PMIX_RANK");
    if (!(pmix && environment.containsKey("OMPI_COMM_WORLD_SIZE"))) {
      for (String variable : List.of("PMI_FD", "PMI_PORT")) {
        if (environment.containsKey(variable)) {
          return connectPmi(environment, variable, deadline);
        }
      }
    }
    Launcher launcher = pmix ? PmixLauncher.connect(deadline) : new SingletonLauncher();
    if (launcher.size() == 1) {
      try {
        refuseLargerJob(environment);
      } catch (IOException e) {
        launcher.close();
        throw e;
      }
    }
    return launcher;
  }

  private static void refuseLargerJob(Map<String, String> environment) throws IOException {
    for (String variable : SIZE_VARIABLES) {
      if (environment.containsKey(variable) && number(environment, variable) > 1) {
        throw new IOException(
            ("%s=%s says that this process is one of several, but the launcher offers neither PMI"
                    + " nor PMIx; with Slurm, use \"srun --mpi=pmix\" or \"srun --mpi=pmi2\"")
                .formatted(variable, environment.get(variable)));
      }
      if (environment.containsKey(variable)) {
        return;
      }
    }
    if (environment.containsKey("PMI_RANK")) {
      throw new IOException("PMI_RANK is set, but PMI_FD and PMI_SIZE are not");
    }
  }

  private static Launcher connectPmi(
      Map<String, String> environment, String variable, Deadline deadline) throws IOException {
    String value = environment.getOrDefault(variable, "");
    PmiChannel channel = null;
    try {
      channel =
          switch (variable) {
            case SOCKET -> PmiChannel.connect(UnixDomainSocketAddress.of(value), deadline);
            case "PMI_PORT" -> PmiChannel.connect(address(value), deadline);
            default -> inherited(number(environment, variable));
          };
      if (variable.equals("PMI_PORT")) {
        return PmiLauncher.initOverPort(channel, number(environment, "PMI_ID"), deadline);
      }
      return new PmiLauncher(
          channel,
          number(environment, "PMI_RANK"),
          number(environment, "PMI_SIZE"),
          variable.equals(SOCKET),
          deadline);
    } catch (IOException | NativeException | IllegalArgumentException e) {
      if (channel != null) {
        channel.close();
      }
      throw new IOException(
          ("cannot use the launcher at %s=%s: %s; start the program with \"nm4j run\", or have the"
                  + " launcher start \"nm4j exec\" or java directly")
              .formatted(variable, value, e.getMessage()),
          e);
    }
  }

  private static PmiChannel inherited(int fd) throws IOException {
    if (INHERITED_SOCKET_TAKEN.getAndSet(true)) {
      throw new IOException("this process has joined once already");
    }
    return PmiChannel.inherited(fd);
  }

  private static InetSocketAddress address(String hostAndPort) throws IOException {
    int colon = hostAndPort.lastIndexOf(':');
    if (colon < 1) {
      throw new IOException("it is not HOST:PORT");
    }
    int port = Integer.parseInt(hostAndPort.substring(colon + 1));
    var address = new InetSocketAddress(hostAndPort.substring(0, colon), port);
    if (address.isUnresolved()) {
      throw new IOException("the host is unknown");
    }
    return address;
  }

  private static int number(Map<String, String> environment, String variable) throws IOException {
    String text = environment.getOrDefault(variable, "");
    try {
      return Integer.parseInt(text.strip());
    } catch (NumberFormatException e) {
      throw new IOException("%s is \"%s\" and not a number".formatted(variable, text), e);
    }
  }
}
