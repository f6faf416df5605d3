package io.nm4j.ranks.launcher;

import io.nm4j.NodeConfig;
import io.nm4j.bridge.NodeAccess;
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

  private static final int SPARE_PORTS = 8;
  private static final int MAX_PORT = 65535;
  private static final AtomicBoolean INHERITED_SOCKET_TAKEN = new AtomicBoolean();

  private Launchers() {}

  /**
   * Connects to the launcher. Only an environment with no launcher's variables gives a job of one
   * rank, so a broken launcher never starts many such jobs.
   *
   * @param timeout for the whole of joining, fences included
   */
  public static Launcher connect(
      Map<String, String> environment, Duration timeout, NodeConfig config) throws IOException {
    var deadline = new Deadline(timeout);
    // Nested launchers pass the outer one's variables on, so the inner one is tried first.
    if (environment.containsKey(SOCKET)) {
      return connectPmi(environment, SOCKET, deadline);
    }
    if (environment.containsKey("TORCHELASTIC_RUN_ID") && environment.containsKey("WORLD_SIZE")) {
      return fromTorchrun(environment, deadline, config);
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
    if (!pmix
        && environment.containsKey("WORLD_SIZE")
        && (environment.containsKey("RANK") || environment.containsKey("MASTER_ADDR"))) {
      return fromTorchrun(environment, deadline, config);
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

  /** For a job with no launcher, whose rank 0 listens at {@code host:port}. */
  public static Launcher at(String address, int rank, int size, Duration timeout, NodeConfig config)
      throws IOException {
    String text = address.strip().replaceFirst("^\\w+://", "");
    int colon = text.lastIndexOf(':');
    if (colon < 1 || !text.substring(colon + 1).matches("[0-9]{1,5}")) {
      throw new IOException("the address of rank 0 is \"%s\" and not HOST:PORT".formatted(address));
    }
    int port = Integer.parseInt(text.substring(colon + 1));
    return rendezvous(
        text.substring(0, colon), port, port, port, rank, size, new Deadline(timeout), config);
  }

  /**
   * torchrun's agent may hold {@code MASTER_PORT} for its own store, so the next ports serve too.
   */
  private static Launcher fromTorchrun(
      Map<String, String> environment, Deadline deadline, NodeConfig config) throws IOException {
    int size = number(environment, "WORLD_SIZE");
    if (size == 1) {
      return new SingletonLauncher();
    }
    String host = environment.getOrDefault("MASTER_ADDR", "").strip();
    if (host.isEmpty()) {
      throw new IOException("WORLD_SIZE is %d, but MASTER_ADDR is not set".formatted(size));
    }
    int port = number(environment, "MASTER_PORT");
    boolean held = Boolean.parseBoolean(environment.get("TORCHELASTIC_USE_AGENT_STORE"));
    return rendezvous(
        host,
        port,
        held ? port + 1 : port,
        Math.min(MAX_PORT, port + SPARE_PORTS),
        number(environment, "RANK"),
        size,
        deadline,
        config);
  }

  private static Launcher rendezvous(
      String host,
      int port,
      int first,
      int last,
      int rank,
      int size,
      Deadline deadline,
      NodeConfig config)
      throws IOException {
    if (rank < 0 || rank >= size || size > Launcher.MAX_RANKS) {
      throw new IOException("there is no rank %d in a job of %d".formatted(rank, size));
    } else if (port < 1 || first > Math.min(last, MAX_PORT)) {
      throw new IOException(
          "the port of rank 0 is %d, and must be from 1 to %d".formatted(port, MAX_PORT));
    } else if (size == 1) {
      return new SingletonLauncher();
    } else if (NodeAccess.get().setting(config, "secret", String.class).isEmpty()
        && !NodeAccess.get().isSet(config, "secret.file")) {
      throw new IOException(
          "a job of %d ranks with no launcher needs a secret; set NM4J_SECRET to the same long, random text for each"
              .formatted(size));
    }
    var address =
        new RendezvousLauncher.Address(host.replaceAll("^\\[|]$", ""), first, last, "join-" + port);
    return new RendezvousLauncher(address, rank, size, deadline, config);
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
