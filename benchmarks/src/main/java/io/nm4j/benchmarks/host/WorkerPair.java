package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.worker.Worker;
import io.nm4j.cli.Main;
import io.nm4j.cli.launch.ClassPath;
import io.nm4j.cli.launch.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Two {@link Worker}s, which stay warm from round to round. */
final class WorkerPair implements Implementation {
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(10);

  private final String name;
  private final List<String> jvmOptions;
  private final List<String> peerSpec;
  private final List<WorkerSocket> workers = new ArrayList<>();
  private final Map<String, Process> processes = new LinkedHashMap<>();
  private @Nullable Host host;
  private boolean compiling = true;

  /** {@code peerSpec} is the words from which a {@link Worker} builds its benchmark peer. */
  WorkerPair(String name, List<String> jvmOptions, String peerSpec) {
    this.name = name;
    this.jvmOptions = jvmOptions;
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
    if (peerSpec.contains("allreduce")) {
      // A collective needs a World, so these workers are started as ranks by nm4j run.
      var run = new ArrayList<>(List.of("run", "-n", "2", "-cp", classPath().toString()));
      jvmOptions.forEach(option -> run.add("-J" + option));
      run.add(Worker.class.getName());
      run.addAll(arguments);
      spawn("ranks", Program.of(Main.class, List.of("-XX:TieredStopAtLevel=1"), run));
    } else {
      for (String rank : List.of("0", "1")) {
        var options = new ArrayList<>(jvmOptions);
        options.add("-D" + Worker.RANK + "=" + rank);
        spawn(rank, new Program(Worker.class.getName(), classPath(), options, arguments));
      }
    }
    List<String> addresses = answers();
    workers.get(0).send(addresses.get(1));
    workers.get(1).send(addresses.get(0));
    var _ = answers();
  }

  @Override
  public double runRound(int size, int count) throws IOException, InterruptedException {
    List<String> answers = command("run " + size + " " + count);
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

  /** Aeron's jar holds its own version of Agrona, which must come before ours in Aeron's JVMs. */
  private ClassPath classPath() {
    var entries = new ArrayList<>(ClassPath.tool().entries());
    if (peerSpec.contains("aeron")) {
      entries.sort(Comparator.comparing(entry -> !entry.toString().contains("aeron-all")));
    }
    return new ClassPath(entries);
  }

  private void spawn(String rank, Program program) throws IOException {
    String log = String.join(" ", peerSpec) + " " + rank;
    processes.put(log, Objects.requireNonNull(host).start(log, Map.of(), program.command()));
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
