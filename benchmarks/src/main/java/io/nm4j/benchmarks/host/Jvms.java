package io.nm4j.benchmarks.host;

import io.aeron.AeronVersion;
import io.nm4j.benchmarks.suite.Build;
import io.nm4j.benchmarks.worker.Worker;
import io.nm4j.cli.Main;
import io.nm4j.cli.bench.JitMonitor;
import io.nm4j.cli.launch.ClassPath;
import io.nm4j.cli.launch.Program;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Makes the {@link Workers} that are JVMs.
 *
 * @param options for every one of them
 * @param mixedWarmUp how long nm4j's may run every kind of call before their first row
 */
record Jvms(List<String> options, Duration mixedWarmUp) {
  /** A baseline runs this build's workloads on its own modules. */
  Workers nm4j(Build build, String driver, int idleGates) {
    var entries = new ArrayList<>(build.classPath().entries());
    if (build.name().equals(Build.BASELINE)) {
      entries.removeFirst();
      entries.addAll(List.of(home(Worker.class), home(JitMonitor.class)));
    }
    String spec = driver + " " + idleGates;
    return new Workers(build.name() + " " + spec, 2, mixed(), pair(entries, "nm4j " + spec));
  }

  /** A collective needs a World, so these workers are started as ranks by {@code nm4j run}. */
  Workers job(int ranks) {
    Workers.Launch launch =
        (_, sockets) -> {
          String classPath = ClassPath.tool().toString();
          var run = new ArrayList<>(List.of("run", "-n", "" + ranks, "-cp", classPath));
          options.forEach(option -> run.add("-J" + option));
          run.addAll(List.of(Worker.class.getName(), sockets, "ranks"));
          return List.of(Program.of(Main.class, List.of("-XX:TieredStopAtLevel=1"), run).command());
        };
    return new Workers("nm4j ranks " + ranks, ranks, mixed(), launch);
  }

  /** A program on Netty's buffers. */
  Workers onNetty(String spec, Workers.Round... warmUp) {
    String noLeakDetection = "-Dio.netty.leakDetection.level=disabled";
    Workers.Launch pair = pair(ClassPath.tool().entries(), spec, noLeakDetection);
    return new Workers(spec, 2, longWarmUp(warmUp), pair);
  }

  /** Workers with TLS on, which share a key store that is made for the run. */
  Workers tls(String spec, String stream) {
    return new Workers(
        "tls " + spec,
        2,
        longWarmUp(new Workers.Round(stream, 64, 1 << 16), new Workers.Round(stream, 1 << 20, 16)),
        (host, sockets) -> {
          Path store = host.temporary().resolve("node.p12");
          if (!Files.exists(store)) {
            String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
            var _ =
                host.run(
                    "keytool",
                    Map.of(),
                    List.of(
                        keytool,
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=bench",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-storepass",
                        "benchmark",
                        "-keystore",
                        store.toString()));
          }
          return pair(
                  ClassPath.tool().entries(),
                  spec,
                  "-Dio.netty.leakDetection.level=disabled",
                  "-Dnm4j.tls.keystore=" + store,
                  "-Dnm4j.tls.password=benchmark")
              .commands(host, sockets);
        });
  }

  Workers aeron(String spec) {
    // Aeron's jar holds its own version of Agrona, which must come before ours.
    var entries = new ArrayList<>(ClassPath.tool().entries());
    entries.sort(Comparator.comparing(entry -> !entry.toString().contains("aeron-all")));
    Workers.Launch pair =
        pair(
            entries,
            "aeron " + spec,
            "-Dagrona.disable.bounds.checks=true",
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
            "--add-opens=java.base/java.util.zip=ALL-UNNAMED");
    return new Workers(
        "aeron " + spec,
        2,
        null,
        (host, sockets) -> {
          host.notePeer("Aeron " + AeronVersion.VERSION);
          return pair.commands(host, sockets);
        });
  }

  private Workers.WarmUp mixed() {
    return new Workers.WarmUp(mixedWarmUp, List.of(new Workers.Round(Worker.MIXED, 8, 256)));
  }

  /** Netty, gRPC and the JDK's ciphers take the compiler longer than nm4j does. */
  private Workers.WarmUp longWarmUp(Workers.Round... rounds) {
    return new Workers.WarmUp(mixedWarmUp.multipliedBy(2), List.of(rounds));
  }

  private Workers.Launch pair(List<Path> classPath, String spec, String... ownOptions) {
    return (_, sockets) -> {
      var arguments = Stream.concat(Stream.of(sockets), Stream.of(spec.split(" "))).toList();
      var commands = new ArrayList<List<String>>();
      for (int rank = 0; rank < 2; rank++) {
        var all = new ArrayList<>(List.of(ownOptions));
        all.addAll(options);
        all.add("-D" + Worker.RANK + "=" + rank);
        commands.add(
            new Program(Worker.class.getName(), new ClassPath(classPath), all, arguments)
                .command());
      }
      return commands;
    };
  }

  private static Path home(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }
}
