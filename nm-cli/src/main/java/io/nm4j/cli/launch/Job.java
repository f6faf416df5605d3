package io.nm4j.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.nm4j.core.setting.Units;
import io.nm4j.ranks.launcher.Launchers;
import java.io.BufferedOutputStream;
import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** Starts and supervises a job's ranks. One thread owns it; other threads only post events. */
public final class Job {
  private static final int TIMED_OUT = 124;
  private static final int BROKEN_PIPE = 128 + 13;

  /** How long ranks have to end by themselves before they are killed. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  private sealed interface Event {}

  private record Exited(int rank) implements Event {}

  private record Signalled(Signals signal) implements Event {}

  private record OutputBroken() implements Event {}

  private record Outcome(int status, String message) {}

  private final JobDirectory directory;
  private final JobOptions options;
  private final int size;
  private final PmiStore store;
  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
  private final List<Process> ranks = new ArrayList<>();
  private final List<LineForwarder> forwarders = new ArrayList<>();
  private final SharedOutput out = output(FileDescriptor.out, () -> events.add(new OutputBroken()));
  private final SharedOutput err = output(FileDescriptor.err, () -> {});

  private Job(JobDirectory directory, JobOptions options) {
    this.directory = directory;
    this.options = options;
    this.size = options.size();
    this.store = new PmiStore(size);
  }

  /** Runs the ranks to their end, and returns the job's exit status. */
  public static int run(Program program, JobOptions options)
      throws IOException, InterruptedException {
    return run(program, new AotCache(null), options);
  }

  /** The same, with ranks that start from a cache where they can. */
  public static int run(Program program, AotCache cache, JobOptions options)
      throws IOException, InterruptedException {
    try (var directory = new JobDirectory()) {
      Program compiled = program.compiled(directory.resolve("classes"));
      var job = new Job(directory, options);
      Path trace = options.trace();
      if (trace == null) {
        Program cached = cache.apply(compiled, job.size).forRanks(job.size);
        return job.run(_ -> cached);
      }
      // A JVM that records from its start cannot use the cache.
      var timeline = new Timeline(directory, trace);
      int status =
          job.run(rank -> compiled.forRanks(job.size).withDefaults(timeline.options(rank)));
      timeline
          .write(job.size)
          .forEach(
              rank -> job.say("rank " + rank + " left no recording, and is empty in the trace"));
      return status;
    }
  }

  private int run(IntFunction<Program> programs) throws IOException, InterruptedException {
    for (Signals signal : Signals.values()) {
      signal.handle(() -> signalled(signal));
    }
    Outcome outcome;
    try (var _ = new PmiServer(store, directory.resolveSocket("pmi"), size)) {
      for (int rank = 0; rank < size; rank++) {
        start(rank, programs.apply(rank).command());
      }
      outcome = supervise(options.timeout());
    }
    for (LineForwarder forwarder : forwarders) {
      forwarder.finish();
    }
    if (!outcome.message.isEmpty()) {
      say(outcome.message);
    }
    boolean lostOutput = events.stream().anyMatch(OutputBroken.class::isInstance);
    return outcome.status == 0 && lostOutput ? BROKEN_PIPE : outcome.status;
  }

  private void say(String message) {
    byte[] line = ("nm4j: " + message + "\n").getBytes(UTF_8);
    err.write(this, new byte[0], line, line.length);
  }

  private void signalled(Signals signal) {
    events.add(new Signalled(signal));
    if (signal.endsJob()) {
      // Writing the last output can block forever. After a halt the cleanup process still runs.
      CompletableFuture.delayedExecutor(GRACE.multipliedBy(2).toNanos(), NANOSECONDS)
          .execute(() -> Runtime.getRuntime().halt(signal.exitStatus()));
    }
  }

  private void start(int rank, List<String> command) throws IOException {
    var builder = new ProcessBuilder(directory.registering(command));
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.startsWith("PMI_") || name.startsWith("PMIX_"));
    environment.put(Launchers.SOCKET, directory.resolveSocket("pmi").toString());
    environment.put("PMI_RANK", Integer.toString(rank));
    environment.put("PMI_SIZE", Integer.toString(size));
    if (rank == 0) {
      builder.redirectInput(ProcessBuilder.Redirect.INHERIT);
    }
    Process process = builder.start();
    process.getOutputStream().close();
    ranks.add(process);
    String prefix = options.tagged() ? "[" + rank + "] " : "";
    Console console = rank == 0 ? System.console() : null;
    boolean prompts = console != null && console.isTerminal();
    forwarders.add(new LineForwarder(process.getInputStream(), out, prefix, prompts).start());
    forwarders.add(new LineForwarder(process.getErrorStream(), err, prefix, prompts).start());
    var _ =
        process
            .onExit()
            .thenRun(
                () -> {
                  directory.unregister(process.pid());
                  store.depart(rank);
                  events.add(new Exited(rank));
                });
  }

  private Outcome supervise(Duration timeout) throws IOException, InterruptedException {
    long started = System.nanoTime();
    long limit = timeout.isZero() ? Long.MAX_VALUE : timeout.toNanos();
    var failures = new ArrayList<Outcome>();
    for (int running = size; running > 0; ) {
      switch (events.poll(limit - (System.nanoTime() - started), NANOSECONDS)) {
        case null -> {
          end(Signals.TERM);
          return new Outcome(
              TIMED_OUT, "the job ran past its --timeout of " + Units.formatDuration(timeout));
        }
        case Exited(int rank) when ranks.get(rank).exitValue() == 0 -> running--;
        case Exited(int rank) when options.keepGoing() -> {
          running--;
          failures.add(failure(rank));
          say(failures.getLast().message);
        }
        case Exited(int rank) -> {
          return fail(rank);
        }
        case Signalled(Signals signal) when signal.endsJob() -> {
          end(signal);
          return new Outcome(signal.exitStatus(), "the job was ended by SIG" + signal);
        }
        case Signalled(Signals signal) when signal == Signals.TSTP ->
            signal.send(
                Stream.concat(liveRanks().stream(), Stream.of(ProcessHandle.current())).toList());
        case Signalled(Signals signal) -> signal.send(liveRanks());
        case OutputBroken _ -> {
          end(Signals.TERM);
          return new Outcome(BROKEN_PIPE, "");
        }
      }
    }
    return new Outcome(failures.size() == size ? failures.getFirst().status : 0, "");
  }

  /**
   * Names the failing rank that left the job first. A rank that closes its world before it exits
   * makes its peers fail, and one of those may be the first to exit.
   */
  private Outcome fail(int firstToExit) throws IOException, InterruptedException {
    List<Integer> departures = store.departures();
    List<Integer> earlier = departures.subList(0, departures.indexOf(firstToExit));
    long deadline = System.nanoTime() + GRACE.toNanos();
    int firstFailed = firstToExit;
    for (int rank : earlier) {
      Process process = ranks.get(rank);
      if (process.waitFor(deadline - System.nanoTime(), NANOSECONDS) && process.exitValue() != 0) {
        firstFailed = rank;
        break;
      }
    }
    end(Signals.TERM);
    return failure(firstFailed);
  }

  private Outcome failure(int rank) {
    int status = ranks.get(rank).exitValue();
    String signal = status > 128 && status <= 128 + 64 ? " (signal " + (status - 128) + ")" : "";
    return new Outcome(status, "rank " + rank + " exited with status " + status + signal);
  }

  /** Signals the ranks, then kills those still running and any processes that they started. */
  private void end(Signals signal) throws IOException, InterruptedException {
    List<ProcessHandle> liveRanks = liveRanks();
    List<ProcessHandle> descendants =
        liveRanks.stream().flatMap(ProcessHandle::descendants).toList();
    signal.send(liveRanks);
    long deadline = System.nanoTime() + GRACE.toNanos();
    for (Process process : ranks) {
      process.waitFor(deadline - System.nanoTime(), NANOSECONDS);
    }
    Stream.concat(liveRanks.stream(), descendants.stream()).forEach(ProcessHandle::destroyForcibly);
    for (Process process : ranks) {
      process.waitFor();
      directory.unregister(process.pid());
    }
  }

  /** Handles and not processes, since {@link Process#destroy} would discard unread output. */
  private List<ProcessHandle> liveRanks() {
    return ranks.stream().filter(Process::isAlive).map(Process::toHandle).toList();
  }

  private static SharedOutput output(FileDescriptor descriptor, Runnable onBroken) {
    return new SharedOutput(
        new BufferedOutputStream(new FileOutputStream(descriptor), 64 << 10), onBroken);
  }
}
