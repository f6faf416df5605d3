package io.nm4j.benchmarks;

import io.nm4j.benchmarks.guest.GuestSuite;
import io.nm4j.benchmarks.host.HostSuites;
import io.nm4j.benchmarks.micro.MicroSuite;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.benchmarks.report.Report;
import io.nm4j.benchmarks.report.Results;
import io.nm4j.benchmarks.suite.Build;
import io.nm4j.benchmarks.suite.RunContext;
import io.nm4j.benchmarks.suite.Suite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The program behind {@code benchmarks/run}. */
@Command(
    name = "benchmarks/run",
    description = "Runs nm4j and its peers side by side, and writes a table, JSON and plots.",
    sortOptions = false,
    abbreviateSynopsis = true,
    footer = {"%nExample:", "  benchmarks/run --only shm-latency --with decoder,aeron"})
public final class Main implements Callable<Integer> {
  private static final List<String> DEFAULT_ROWS =
      List.of("shm", "tcp-bandwidth", "ranks", "driver-cost", "driver-garbage");

  /** The checkout that this program was built in. */
  private static final Path ROOT = Path.of(System.getProperty("bench.root", "")).toAbsolutePath();

  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  CommandSpec spec;

  @Option(
      names = "--only",
      paramLabel = "NAME",
      split = ",",
      description = "Suites or rows to run, or all. Default: the rows with the main targets.")
  List<String> only = new ArrayList<>();

  @Option(
      names = "--with",
      paramLabel = "WORD",
      split = ",",
      description = "Race only the contenders with one of these words in their names.")
  List<String> with = new ArrayList<>();

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Rounds to keep of each contender in each placement. Default: 7.")
  int rounds = 7;

  @Option(names = "--out", paramLabel = "DIR", description = "Default: benchmarks/target/results.")
  Path out = ROOT.resolve("benchmarks/target/results");

  @Option(
      names = "--from",
      paramLabel = "JSON",
      arity = "1..*",
      description = "Measure nothing, and report on the rounds of these files together.")
  List<Path> from = new ArrayList<>();

  @Option(
      names = "--baseline",
      paramLabel = "DIR",
      description = "A built checkout of another version of nm4j, to race too.")
  @Nullable Path baseline;

  @Option(
      names = "--peers",
      paramLabel = "DIR",
      description = "Take UCX and Open MPI from DIR/bin, and not from the PATH.")
  @Nullable Path peers;

  @Option(names = "-J", paramLabel = "OPTION", description = "An option for the JVMs that race.")
  List<String> jvmOptions = new ArrayList<>();

  @Option(names = "--smoke", description = "Only check that everything runs.")
  boolean smoke;

  @Option(names = "--no-build", description = "Run the last build, even if a source has changed.")
  boolean noBuild;

  @Option(names = "--list", description = "List the suites and their rows.")
  boolean list;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] arguments) {
    // An interrupted run must leave nothing spinning.
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroy)));
    System.exit(command().execute(arguments));
  }

  static CommandLine command() {
    return new CommandLine(new Main())
        .setExecutionExceptionHandler(
            (failure, command, _) -> {
              if (!(failure instanceof IOException)) {
                throw failure;
              }
              command.getErr().println("benchmarks: " + failure.getMessage());
              return CommandLine.ExitCode.SOFTWARE;
            });
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (rounds < 1) {
      throw new ParameterException(
          spec.commandLine(), "--rounds is " + rounds + "; the least is 1");
    }
    var builds = new ArrayList<>(List.of(Build.current(ROOT)));
    if (baseline != null) {
      builds.add(Build.baseline(baseline));
    }
    var hostSuites = new HostSuites(rounds, this::isSelected, builds, jvmOptions, smoke);
    var suites = new ArrayList<>(hostSuites.suites());
    suites.add(new MicroSuite(builds));
    suites.add(new GuestSuite());
    if (list) {
      spec.commandLine().getOut().println(contents(suites));
      return 0;
    }
    List<Target> targets = suites.stream().flatMap(suite -> suite.targets().stream()).toList();
    Results results = from.isEmpty() ? measure(suites, selectedRows(suites), targets) : pool();
    var report = new Report(results, targets);
    report.write(out);
    spec.commandLine().getOut().append(report.toMarkdown()).flush();
    spec.commandLine().getErr().println("\nThe table, JSON and plots are in " + out);
    return from.isEmpty() && !results.missing().isEmpty() ? 1 : 0;
  }

  private Results measure(List<Suite> suites, Set<String> rows, List<Target> targets)
      throws IOException, InterruptedException {
    Path logs = Files.createDirectories(out.resolve("logs")).toAbsolutePath();
    var run = new RunContext(rows, smoke, logs, peers, spec.commandLine().getErr());
    String description = description();
    for (Suite suite : suites) {
      if (suite.rows().stream().anyMatch(rows::contains)) {
        try {
          suite.measure(run);
        } catch (IOException e) {
          run.missing("the suite " + suite.name(), String.valueOf(e.getMessage()));
        }
        // So that a run that is cut short keeps its finished suites.
        new Report(run.results(description), targets).write(out);
      }
    }
    return run.results(description);
  }

  private Results pool() throws IOException {
    var pooled = new Results(List.of(), List.of(), List.of());
    for (Path file : from) {
      pooled = pooled.and(Results.read(file));
    }
    return pooled;
  }

  private Set<String> selectedRows(List<Suite> suites) {
    var rows = new LinkedHashSet<String>();
    for (String name : only.isEmpty() ? DEFAULT_ROWS : only) {
      List<String> named =
          suites.stream()
              .flatMap(
                  suite ->
                      suite.rows().stream()
                          .filter(row -> List.of("all", suite.name(), row).contains(name)))
              .toList();
      if (named.isEmpty()) {
        throw new ParameterException(
            spec.commandLine(),
            "There is no suite or row \"" + name + "\". There are:\n" + contents(suites));
      }
      rows.addAll(named);
    }
    return rows;
  }

  private boolean isSelected(String contender) {
    String name = contender.toLowerCase(Locale.ROOT);
    return with.isEmpty()
        || with.stream().anyMatch(word -> name.contains(word.toLowerCase(Locale.ROOT)));
  }

  private static String contents(List<Suite> suites) {
    return suites.stream()
        .map(suite -> suite.name() + ": " + String.join(" ", suite.rows()))
        .collect(Collectors.joining("\n"));
  }

  private String description() throws IOException {
    String processor =
        Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
            .filter(line -> line.startsWith("model name"))
            .map(line -> line.substring(line.indexOf(':') + 1).strip())
            .findFirst()
            .orElse(System.getProperty("os.arch"));
    return "%s%s: %s, %d cores, Linux %s, JDK %s%s%s"
        .formatted(
            LocalDate.now(ZoneOffset.UTC),
            smoke ? ", a smoke test whose figures mean nothing" : "",
            processor,
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("os.version"),
            System.getProperty("java.version"),
            jvmOptions.isEmpty() ? "" : " with " + String.join(" ", jvmOptions),
            baseline == null ? "" : ", baseline " + baseline);
  }
}
