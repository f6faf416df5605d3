package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.suite.RunContext;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Two cores and a network namespace, in which every benchmark runs. UCX and Open MPI listen on
 * every address, so the namespace has only loopback. One thread at a time.
 */
public final class Host implements AutoCloseable {
  static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final int LOG_LINES_SHOWN = 3;

  /** A process that keeps the namespace alive, and the command prefix that enters it. */
  private record Namespace(Process holder, List<String> entry) {}

  private final RunContext run;
  private final List<Runnable> closers = new ArrayList<>();
  private final Path temporary = Files.createTempDirectory("nm4j-bench");
  private final List<String> cores;
  private final @Nullable Namespace namespace;

  Host(RunContext run) throws IOException {
    this.run = run;
    require("taskset", "util-linux");
    cores = firstTwoCores(Files.readString(Path.of("/proc/self/status")));
    Namespace asRoot = namespace("-n");
    namespace = asRoot != null ? asRoot : namespace("-rn", "-U", "--preserve-credentials");
  }

  static List<String> firstTwoCores(String status) throws IOException {
    List<String> cores =
        status
            .lines()
            .filter(line -> line.startsWith("Cpus_allowed_list:"))
            .flatMap(
                line -> Arrays.stream(line.substring(line.indexOf(':') + 1).strip().split(",")))
            .map(range -> Arrays.stream(range.split("-")).mapToInt(Integer::parseInt).toArray())
            .flatMapToInt(ends -> IntStream.rangeClosed(ends[0], ends[ends.length - 1]))
            .limit(2)
            .mapToObj(Integer::toString)
            .toList();
    if (cores.size() < 2) {
      throw new IOException("the comparison needs two cores, and may use only " + cores);
    }
    return cores;
  }

  private static @Nullable Namespace namespace(String creation, String... entryOptions)
      throws IOException {
    if (!isInstalled("unshare") || !isInstalled("nsenter")) {
      return null;
    }
    String script = "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && echo up && exec cat";
    Process holder =
        new ProcessBuilder("unshare", creation, "sh", "-c", script)
            .redirectErrorStream(true)
            .start();
    if (!"up".equals(holder.inputReader().readLine())) {
      holder.destroy();
      return null;
    }
    var entry = new ArrayList<>(List.of("nsenter", "-t", Long.toString(holder.pid()), "-n"));
    entry.addAll(List.of(entryOptions));
    return new Namespace(holder, entry);
  }

  static void require(String program, String debianPackage) throws IOException {
    var _ = find(path(), debianPackage, program);
  }

  public static boolean isInstalled(String program) {
    return path().stream().anyMatch(directory -> Files.isExecutable(directory.resolve(program)));
  }

  /** A peer's program, from the run's directory of peers if it has one, or else from the PATH. */
  Path peer(String debianPackage, String... names) throws IOException {
    Path peers = run.peers();
    if (peers == null) {
      return find(path(), debianPackage, names);
    }
    try {
      return find(List.of(peers.resolve("bin")), debianPackage, names);
    } catch (IOException e) {
      throw new IOException(peers.resolve("bin") + " has no " + String.join(" or ", names), e);
    }
  }

  /** The first of the names in the first directory that has any. */
  static Path find(List<Path> directories, String debianPackage, String... names)
      throws IOException {
    String missing = "there is no %s; install the package %s".formatted(names[0], debianPackage);
    return directories.stream()
        .flatMap(directory -> Stream.of(names).map(directory::resolve))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() -> new IOException(missing))
        .toAbsolutePath();
  }

  private static List<Path> path() {
    String path = System.getenv().getOrDefault("PATH", "");
    return Stream.of(path.split(File.pathSeparator)).map(Path::of).toList();
  }

  /** Puts a peer's name and version in the report. */
  void notePeer(String nameAndVersion) {
    run.notePeer(nameAndVersion);
  }

  /** The same, for a peer with a program that prints the version. */
  void notePeer(String name, Path program, String option) throws IOException, InterruptedException {
    String output = run("version", Map.of(), List.of(program.toString(), option));
    Matcher version = Pattern.compile("\\d+(\\.\\d+)+").matcher(output);
    notePeer(name + " " + (version.find() ? version.group() : "of an unknown version"));
  }

  /** Copies a resource of this package into the temporary directory, unless it is there. */
  Path extract(String resource, String name) throws IOException {
    Path file = temporary.resolve(name);
    if (!Files.exists(file)) {
      try (InputStream text = Host.class.getResourceAsStream(resource)) {
        Files.copy(Objects.requireNonNull(text), file);
      }
    }
    return file;
  }

  void onClose(Runnable action) {
    closers.add(action);
  }

  /** Fails unless there is a namespace, for programs that must not use the host's network. */
  void requireNamespace() throws IOException {
    if (namespace == null) {
      throw new IOException(
          "it listens on every address, and \"unshare -rn\" gave no network namespace; install"
              + " the package iproute2, and run as root or allow user namespaces");
    }
  }

  /** The core of rank 0 or 1. */
  String core(int rank) {
    return cores.get(rank);
  }

  /** Keeps a thread of this process, given by the kernel's id, on the core of a rank. */
  void pin(String thread, int rank) throws IOException, InterruptedException {
    var taskset =
        new ProcessBuilder("taskset", "-pc", core(rank), thread).redirectErrorStream(true);
    if (taskset.redirectOutput(log("taskset").toFile()).start().waitFor() != 0) {
      throw failure("taskset", "cannot pin a thread");
    }
  }

  /** The kernel's table of the namespace's sockets. */
  Path tcpSockets() {
    return Path.of("/proc/" + Objects.requireNonNull(namespace).holder.pid(), "net", "tcp");
  }

  /** A directory with a short path, which is deleted on close. */
  Path temporary() {
    return temporary;
  }

  /** Starts a process on the two cores. Its output overwrites the log with this name. */
  Process start(String name, Map<String, String> environment, List<String> command)
      throws IOException {
    var whole = new ArrayList<>(namespace == null ? List.<String>of() : namespace.entry);
    whole.addAll(List.of("taskset", "-c", String.join(",", cores)));
    whole.addAll(command);
    var builder = new ProcessBuilder(whole).redirectErrorStream(true);
    builder.environment().putAll(environment);
    builder.environment().put("TMPDIR", temporary.toString());
    Process process = builder.redirectOutput(log(name).toFile()).start();
    process.getOutputStream().close();
    return process;
  }

  /** Runs a process to its end, and returns its output. */
  String run(String name, Map<String, String> environment, List<String> command)
      throws IOException, InterruptedException {
    Process process = start(name, environment, command);
    try {
      if (!process.waitFor(TIMEOUT)) {
        throw failure(name, "did not end within " + TIMEOUT.toSeconds() + " s");
      }
      if (process.exitValue() != 0) {
        throw failure(name, "ended with status " + process.exitValue());
      }
      return Files.readString(log(name));
    } finally {
      end(process);
    }
  }

  IOException failure(String name, String what) throws IOException {
    List<String> lines = Files.readString(log(name)).lines().filter(l -> !l.isBlank()).toList();
    List<String> first = lines.subList(0, Math.min(LOG_LINES_SHOWN, lines.size()));
    return new IOException(
        "it %s; logs/%s begins: %s"
            .formatted(what, log(name).getFileName(), String.join(" ", first)));
  }

  public static void end(Process process) {
    Stream.concat(process.descendants(), Stream.of(process.toHandle()))
        .toList()
        .forEach(ProcessHandle::destroyForcibly);
  }

  @Override
  public void close() throws IOException {
    closers.forEach(Runnable::run);
    if (namespace != null) {
      namespace.holder.destroy();
    }
    try (Stream<Path> files = Files.walk(temporary)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    }
  }

  private Path log(String name) {
    return run.scratch().resolve(name.replaceAll("[^\\w-]+", "-") + ".log");
  }
}
