package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Processes that follow the protocol of {@link Worker}. They start when a contender first needs
 * them, and stay warm for every contender and row of a suite. One thread at a time.
 */
final class Workers {
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(10);

  /** A JVM judges its compiler by the last whole second, so it takes two to notice new work. */
  private static final Duration SHORTEST_WARM_UP = Duration.ofSeconds(2);

  /** Frees the cores for the JIT compiler. */
  private static final Duration WARM_UP_PAUSE = Duration.ofMillis(30);

  /** Gives the commands that start the workers, whose sockets are in a directory. */
  interface Launch {
    List<List<String>> commands(Host host, String sockets) throws IOException, InterruptedException;
  }

  /** What they run in turn after they start, until their compilers are idle or the time is up. */
  record WarmUp(Duration limit, List<Round> rounds) {}

  /** So many messages or calls of one size. */
  record Round(String workload, int size, int count) {
    private String command() {
      return "run " + size + " " + count + " " + workload;
    }
  }

  private final String name;
  private final int ranks;
  private final @Nullable WarmUp warmUp;
  private final Launch launch;
  private final List<WorkerSocket> sockets = new ArrayList<>();
  private final Map<String, Process> processes = new LinkedHashMap<>();
  private @Nullable Host host;
  private @Nullable IOException failure;
  private boolean compiling;

  /**
   * @param ranks an even number
   * @param warmUp null for none
   */
  Workers(String name, int ranks, @Nullable WarmUp warmUp, Launch launch) {
    this.name = name;
    this.ranks = ranks;
    this.warmUp = warmUp;
    this.launch = launch;
  }

  /** One workload on these workers. */
  Implementation contender(String contender, String workload) {
    return new Contender(contender, workload);
  }

  /** One workload, for which these workers start anew in each round, with no warm-up. */
  Implementation coldContender(String contender, String workload) {
    return new Contender(contender, workload) {
      @Override
      public void start(Host on) {
        host = on;
      }

      @Override
      public double runRound(int size, int count) throws IOException, InterruptedException {
        try {
          launch(Objects.requireNonNull(host), null);
          return super.runRound(size, count);
        } finally {
          stop();
        }
      }

      @Override
      public boolean isWarmingUp() {
        return false;
      }

      @Override
      public void check(int size) {}
    };
  }

  private class Contender implements Implementation {
    private final String contender;
    private final String workload;
    private long warmFrom;

    Contender(String contender, String workload) {
      this.contender = contender;
      this.workload = workload;
    }

    @Override
    public String name() {
      return contender;
    }

    @Override
    public void start(Host on) throws IOException, InterruptedException {
      if (processes.isEmpty()) {
        launch(on, warmUp);
      }
    }

    @Override
    public double runRound(int size, int count) throws IOException, InterruptedException {
      if (warmFrom == 0) {
        warmFrom = System.nanoTime() + SHORTEST_WARM_UP.toNanos();
      }
      return command(new Round(workload, size, count).command());
    }

    @Override
    public boolean isWarmingUp() {
      return compiling || warmFrom == 0 || System.nanoTime() - warmFrom < 0;
    }

    @Override
    public void check(int size) throws IOException, InterruptedException {
      var _ = command("check " + size + " 0 " + workload);
    }
  }

  private void launch(Host on, @Nullable WarmUp warmUp) throws IOException, InterruptedException {
    host = on;
    failure = null;
    on.onClose(this::stop);
    Path directory = Files.createTempDirectory(on.temporary(), null);
    List<List<String>> commands = launch.commands(on, directory.toString());
    for (int rank = 0; rank < ranks; rank++) {
      sockets.add(new WorkerSocket(directory.resolve(Integer.toString(rank))));
    }
    for (List<String> command : commands) {
      String log = name + " " + processes.size();
      processes.put(log, on.start(log, Map.of(), command));
    }
    List<String> addresses = answers();
    for (int rank = 0; rank < ranks; rank++) {
      sockets.get(rank).send(addresses.get(rank ^ 1));
    }
    var _ = answers();
    if (warmUp != null) {
      long deadline = System.nanoTime() + warmUp.limit().toNanos();
      do {
        for (Round round : warmUp.rounds()) {
          var _ = command(round.command());
        }
        Thread.sleep(WARM_UP_PAUSE);
      } while (compiling && System.nanoTime() - deadline < 0);
    }
  }

  private void stop() {
    sockets.forEach(WorkerSocket::close);
    try {
      for (Process process : processes.values()) {
        process.waitFor(EXIT_TIMEOUT);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    processes.values().forEach(Host::end);
    sockets.clear();
    processes.clear();
  }

  /** Returns the leader's nanoseconds. */
  private double command(String line) throws IOException, InterruptedException {
    if (failure != null) {
      throw failure;
    }
    for (WorkerSocket socket : sockets.reversed()) {
      socket.send(line);
    }
    List<String> answers = answers();
    compiling = answers.stream().anyMatch(answer -> answer.endsWith("true"));
    return Double.parseDouble(answers.getFirst().split(" ", 2)[0]);
  }

  private List<String> answers() throws IOException, InterruptedException {
    var answers = new ArrayList<String>();
    try {
      for (WorkerSocket socket : sockets) {
        answers.add(answer(socket));
      }
    } catch (IOException e) {
      // The survivors may be spinning, which would disturb the other contenders.
      failure = e;
      stop();
      throw e;
    }
    return answers;
  }

  private String answer(WorkerSocket socket) throws IOException, InterruptedException {
    Host host = Objects.requireNonNull(this.host);
    for (long i = Host.TIMEOUT.dividedBy(POLL_INTERVAL); i > 0; i--) {
      String line = socket.receive(POLL_INTERVAL);
      if (line != null) {
        return line;
      }
      for (Map.Entry<String, Process> process : processes.entrySet()) {
        if (!process.getValue().isAlive()) {
          throw host.failure(
              process.getKey(), "ended with status " + process.getValue().exitValue());
        }
      }
    }
    String log = processes.keySet().iterator().next();
    throw host.failure(log, "gave no answer within " + Host.TIMEOUT.toSeconds() + " s");
  }
}
