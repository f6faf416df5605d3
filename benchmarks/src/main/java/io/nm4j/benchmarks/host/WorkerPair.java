package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.worker.Worker;
import io.nm4j.cli.Main;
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

/** Two {@link Worker}s, which stay warm from round to round. */
final class WorkerPair implements Implementation {
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(10);

  /**
   * How the JVMs are started.
   *
   * @param asRanks whether by {@code nm4j run}, so that they can join a world
   */
  record Launch(List<String> options, String classPath, boolean asRanks) {}

  private final String name;
  private final Launch launch;
  private final List<String> peerSpec;
  private final List<WorkerSocket> workers = new ArrayList<>();
  private final Map<String, Process> processes = new LinkedHashMap<>();
  private @Nullable Host host;
  private boolean compiling = true;

  /** Takes the words that {@link Worker} knows its player by. */
  WorkerPair(String name, Launch launch, String peerSpec) {
    this.name = name;
    this.launch = launch;
    this.peerSpec = List.of(peerSpec.split(" "));
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void start(Host host) throws IOException, InterruptedException {
    this.host = host;
    Path sockets = Files.createTempDirectory(host.temporary(), null);
    workers.add(new WorkerSocket(sockets.resolve("0")));
    workers.add(new WorkerSocket(sockets.resolve("1")));
    var arguments = new ArrayList<>(peerSpec);
    arguments.addFirst(sockets.toString());
    if (launch.asRanks) {
      var run = new ArrayList<>(List.of("run", "-n", "2", "-cp", launch.classPath));
      launch.options.forEach(option -> run.add("-J" + option));
      run.add(Worker.class.getName());
      run.addAll(arguments);
      spawn(
          "ranks",
          Host.java(List.of("-XX:TieredStopAtLevel=1"), launch.classPath, Main.class, run));
    } else {
      for (String rank : List.of("0", "1")) {
        var options = new ArrayList<>(launch.options);
        options.add("-D" + Worker.RANK + "=" + rank);
        spawn(rank, Host.java(options, launch.classPath, Worker.class, arguments));
      }
    }
    List<String> addresses = answers();
    workers.get(0).send(addresses.get(1));
    workers.get(1).send(addresses.get(0));
    var _ = answers();
  }

  @Override
  public double runRound(int size, int count) throws IOException, InterruptedException {
    List<String> answers = command("play " + size + " " + count);
    compiling = answers.stream().anyMatch(answer -> answer.endsWith("true"));
    return Double.parseDouble(answers.getFirst().split(" ", 2)[0]);
  }

  @Override
  public boolean isWarmingUp() {
    return compiling;
  }

  @Override
  public void check(int size) throws IOException, InterruptedException {
    var _ = command("check " + size);
  }

  @Override
  public void close() {
    workers.forEach(WorkerSocket::close);
    try {
      for (Process process : processes.values()) {
        process.waitFor(EXIT_TIMEOUT);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    processes.values().forEach(Host::end);
  }

  private void spawn(String rank, List<String> command) throws IOException {
    String log = String.join(" ", peerSpec) + " " + rank;
    processes.put(log, Objects.requireNonNull(host).start(log, Map.of(), command));
  }

  private List<String> command(String line) throws IOException, InterruptedException {
    workers.get(1).send(line);
    workers.get(0).send(line);
    return answers();
  }

  private List<String> answers() throws IOException, InterruptedException {
    return List.of(answer(workers.get(0)), answer(workers.get(1)));
  }

  private String answer(WorkerSocket worker) throws IOException, InterruptedException {
    Host host = Objects.requireNonNull(this.host);
    for (long i = Host.TIMEOUT.dividedBy(POLL_INTERVAL); i > 0; i--) {
      String line = worker.receive(POLL_INTERVAL);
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
