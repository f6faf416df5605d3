package io.nm4j.benchmarks.race;

import io.nm4j.benchmarks.side.Side;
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

/** Two {@link Side}s, which stay warm from round to round. */
final class JvmPair implements Contender {
  private static final Duration GLANCE = Duration.ofSeconds(1);
  private static final Duration EXIT = Duration.ofSeconds(10);

  /**
   * How the JVMs are started.
   *
   * @param asRanks whether by {@code nm4j run}, so that they can join a world
   */
  record Launch(List<String> options, String classPath, boolean asRanks) {}

  private final String name;
  private final Launch launch;
  private final List<String> player;
  private final List<SideLine> sides = new ArrayList<>();
  private final Map<String, Process> processes = new LinkedHashMap<>();
  private @Nullable Host host;
  private boolean compiling = true;

  /** Takes the words that {@link Side} knows its player by. */
  JvmPair(String name, Launch launch, String player) {
    this.name = name;
    this.launch = launch;
    this.player = List.of(player.split(" "));
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void start(Host host) throws IOException, InterruptedException {
    this.host = host;
    Path sockets = Files.createTempDirectory(host.temporary(), null);
    sides.add(new SideLine(sockets.resolve("0")));
    sides.add(new SideLine(sockets.resolve("1")));
    var arguments = new ArrayList<>(player);
    arguments.addFirst(sockets.toString());
    if (launch.asRanks) {
      var run = new ArrayList<>(List.of("run", "-n", "2", "-cp", launch.classPath));
      launch.options.forEach(option -> run.add("-J" + option));
      run.add(Side.class.getName());
      run.addAll(arguments);
      spawn(
          "ranks",
          Host.java(List.of("-XX:TieredStopAtLevel=1"), launch.classPath, Main.class, run));
    } else {
      for (String rank : List.of("0", "1")) {
        var options = new ArrayList<>(launch.options);
        options.add("-D" + Side.RANK + "=" + rank);
        spawn(rank, Host.java(options, launch.classPath, Side.class, arguments));
      }
    }
    List<String> addresses = answers();
    sides.get(0).tell(addresses.get(1));
    sides.get(1).tell(addresses.get(0));
    var _ = answers();
  }

  @Override
  public double play(int size, int count) throws IOException, InterruptedException {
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
    sides.forEach(SideLine::close);
    try {
      for (Process process : processes.values()) {
        process.waitFor(EXIT);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    processes.values().forEach(Host::end);
  }

  private void spawn(String rank, List<String> command) throws IOException {
    String log = String.join(" ", player) + " " + rank;
    processes.put(log, Objects.requireNonNull(host).start(log, Map.of(), command));
  }

  private List<String> command(String line) throws IOException, InterruptedException {
    sides.get(1).tell(line);
    sides.get(0).tell(line);
    return answers();
  }

  private List<String> answers() throws IOException, InterruptedException {
    return List.of(answer(sides.get(0)), answer(sides.get(1)));
  }

  private String answer(SideLine side) throws IOException, InterruptedException {
    Host host = Objects.requireNonNull(this.host);
    for (long i = Host.PATIENCE.dividedBy(GLANCE); i > 0; i--) {
      String line = side.hear(GLANCE);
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
    throw host.failure(log, "gave no answer within " + Host.PATIENCE.toSeconds() + " s");
  }
}
