package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.suite.Build;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The time from typing {@code nm4j run} of a source file until every rank has passed a barrier. */
final class JobStart implements Implementation {
  private static final String PASSED = "passed at ";

  private static final String BUILDER = "io.nm4j.cli.launch.AotBuilder";
  private static final Duration CACHE_TIMEOUT = Duration.ofMinutes(3);

  private final Build build;
  private final int ranks;
  private final List<String> jvmOptions;
  private @Nullable Host host;

  JobStart(Build build, int ranks, List<String> jvmOptions) {
    this.build = build;
    this.ranks = ranks;
    this.jvmOptions = jvmOptions;
  }

  @Override
  public String name() {
    return build.name() + " run";
  }

  /** A first small job leaves whatever the tool and the kernel cache, the AOT cache included. */
  @Override
  public void start(Host host) throws IOException, InterruptedException {
    this.host = host;
    var _ = nanosToPass(2);
    long deadline = System.nanoTime() + CACHE_TIMEOUT.toNanos();
    while (ProcessHandle.allProcesses().anyMatch(JobStart::buildsCache)
        && System.nanoTime() < deadline) {
      Thread.sleep(Duration.ofSeconds(1));
    }
  }

  @Override
  public double runRound(int size, int count) throws IOException, InterruptedException {
    return nanosToPass(ranks);
  }

  private static boolean buildsCache(ProcessHandle process) {
    return process.info().arguments().stream().flatMap(Arrays::stream).anyMatch(BUILDER::equals);
  }

  private double nanosToPass(int count) throws IOException, InterruptedException {
    Host host = Objects.requireNonNull(this.host);
    String tool = build.root().resolve("nm4j").toString();
    var command = new ArrayList<>(List.of(tool, "run", "-n", Integer.toString(count)));
    jvmOptions.forEach(option -> command.add("-J" + option));
    command.add(host.extract("FirstBarrier.java.txt", "FirstBarrier.java").toString());
    long start = System.currentTimeMillis();
    var passed =
        host.run(name(), Map.of("JAVA_HOME", System.getProperty("java.home")), command)
            .lines()
            .filter(line -> line.matches(PASSED + "\\d+"))
            .mapToLong(line -> Long.parseLong(line.substring(PASSED.length())))
            .summaryStatistics();
    if (passed.getCount() != count) {
      throw host.failure(name(), "had " + passed.getCount() + " of " + count + " ranks pass");
    }
    return 1e6 * (passed.getMax() - start);
  }
}
