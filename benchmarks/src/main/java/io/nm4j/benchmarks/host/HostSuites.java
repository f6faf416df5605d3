package io.nm4j.benchmarks.host;

import static io.nm4j.benchmarks.model.Quantity.BANDWIDTH;
import static io.nm4j.benchmarks.model.Quantity.ONE_WAY;
import static io.nm4j.benchmarks.model.Quantity.RATE;
import static io.nm4j.benchmarks.model.Quantity.TIME;
import static io.nm4j.benchmarks.model.Target.Bound.AT_LEAST;
import static io.nm4j.benchmarks.model.Target.Bound.AT_MOST;

import io.nm4j.benchmarks.host.OpenMpi.Test;
import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.model.Quantity;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.benchmarks.model.Unit;
import io.nm4j.benchmarks.suite.Suite;
import io.nm4j.benchmarks.worker.GateMemory;
import io.nm4j.benchmarks.worker.NodeOpening;
import io.nm4j.cli.launch.Program;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Defines the suites that run on this host: their rows, implementations and targets.
 *
 * @param rounds how many to keep of each figure, in each placement
 * @param filter picks contenders by name
 * @param jvmOptions for every measured JVM
 * @param smokeTest whether to shorten the waits and use fewer idle gates
 */
public record HostSuites(
    int rounds, Predicate<String> filter, List<String> jvmOptions, boolean smokeTest) {
  private static final int MIB = 1 << 20;
  private static final List<Integer> SWEEP = List.of(8, 64, 512, 4 << 10, 32 << 10, 256 << 10, MIB);
  private static final String AERON = "Aeron";
  private static final String DECODER = "nm4j decoder";
  private static final String WITH_IDLE_GATES = "nm4j decoder, 256 idle gates";
  private static final String ON_NM4J = "RSocket on nm4j";
  private static final String ON_NETTY = "RSocket on Reactor Netty";
  private static final List<String> PEERS = List.of(AERON, Ucx.NAME, OpenMpi.NAME);
  private static final List<String> MPI = List.of(OpenMpi.NAME);

  public List<Suite> suites() {
    return List.of(shm(), tcp(), rsocket(), extras(), sweeps());
  }

  private Suite shm() {
    InterleavedRow latency =
        row(
            "shm-latency",
            ONE_WAY,
            8,
            nm4j("shm", "latency", "decoder"),
            nm4j("shm", "latency", "message"),
            nm4j("shm", "latency", "block"),
            aeron("aeron latency 1m"),
            new Ucx("shm", true),
            new OpenMpi("shm", Test.PING_PONG));
    InterleavedRow reduce =
        row(
            "shm-allreduce",
            TIME,
            8,
            nm4j("shm", "latency", "allreduce"),
            new OpenMpi("shm", Test.ALLREDUCE));
    InterleavedRow rate =
        row(
            "shm-rate",
            RATE,
            64,
            nm4j("shm", "rate", "decoder"),
            aeron("aeron stream 64m"),
            new Ucx("shm", false),
            new OpenMpi("shm", Test.STREAM));
    InterleavedRow bandwidth =
        row(
            "shm-bandwidth",
            BANDWIDTH,
            MIB,
            nm4j("shm", "bandwidth", "segment"),
            nm4j("shm", "bandwidth", "buffer"),
            aeron("aeron stream 64m"),
            new Ucx("shm", false),
            new OpenMpi("shm", Test.STREAM));
    return new HostSuite(
        "shm",
        List.of(latency, reduce, rate, bandwidth),
        List.of(
            target("shm", "8 B latency, Flux with a decoder", latency, DECODER, PEERS, 1),
            target(
                "shm",
                "8 B latency, heap Message and a send for each",
                latency,
                "nm4j message",
                PEERS,
                1.5),
            target("shm", "8 B latency with block()", latency, "nm4j block", MPI, 1.25),
            target("shm", "8 B allReduce on 2 ranks", reduce, "nm4j allreduce", MPI, 1.25),
            target("shm", "64 B stream, with a decoder", rate, DECODER, PEERS, 1.25),
            target("shm", "1 MiB stream, ordinary segments", bandwidth, "nm4j segment", PEERS, 1.25)
                .onlyWhen(Placement.NEAR),
            target(
                "shm", "1 MiB stream, allocated buffers", bandwidth, "nm4j buffer", PEERS, 1.25)));
  }

  private Suite tcp() {
    InterleavedRow latency =
        row(
            "tcp-latency",
            ONE_WAY,
            8,
            nm4j("tcp", "latency", "decoder"),
            new Ucx("tcp", true),
            new OpenMpi("tcp", Test.PING_PONG));
    InterleavedRow rate =
        row("tcp-rate", RATE, 64, nm4j("tcp", "rate", "decoder"), new Ucx("tcp", false));
    InterleavedRow bandwidth =
        row(
            "tcp-bandwidth",
            BANDWIDTH,
            MIB,
            nm4j("tcp", "bandwidth", "buffer"),
            new Ucx("tcp", false));
    return new HostSuite(
        "tcp",
        List.of(latency, rate, bandwidth),
        List.of(
            target("TCP", "8 B latency", latency, DECODER, List.of(Ucx.NAME, OpenMpi.NAME), 1.1),
            target("TCP", "64 B stream", rate, DECODER, List.of(Ucx.NAME), 20)));
  }

  private Suite rsocket() {
    InterleavedRow trip =
        row(
            "rsocket-round-trip",
            TIME,
            8,
            rsocket(ON_NM4J, "nm4j latency"),
            rsocket(ON_NETTY, "netty latency"));
    InterleavedRow rate =
        row(
            "rsocket-rate",
            RATE,
            64,
            rsocket(ON_NM4J, "nm4j stream"),
            rsocket(ON_NETTY, "netty stream"));
    return new HostSuite(
        "rsocket",
        List.of(trip, rate),
        List.of(
            target("RSocket on shm", "round trip", trip, ON_NM4J, List.of(ON_NETTY), 0.15),
            target("RSocket on shm", "64 B stream", rate, ON_NM4J, List.of(ON_NETTY), 3)));
  }

  private Suite extras() {
    InterleavedRow gates =
        row(
            "idle-gates",
            ONE_WAY,
            8,
            jvm(WITH_IDLE_GATES, "nm4j shm latency decoder " + (smokeTest ? 4 : 256)),
            nm4j("shm", "latency", "decoder"));
    String silence = smokeTest ? " PT0.01S" : " PT1S";
    InterleavedRow idle =
        new InterleavedRow(
            "after-idle",
            TIME,
            List.of(8),
            selected(jvm("nm4j shm", "idle shm" + silence), jvm("nm4j tcp", "idle tcp" + silence)),
            Math.min(rounds, 5),
            1 << 13,
            false);
    HostRow shmLoad =
        load(
            "shm-load",
            1 << 15,
            jvm(DECODER, "reactive-load shm 100000"),
            jvm("nm4j block", "load shm 100000"),
            aeron("load aeron 100000"));
    HostRow tcpLoad = load("tcp-load", 1 << 13, jvm(DECODER, "reactive-load tcp 20000"));
    var drivers = Stream.of("shm", "tcp", "ibverbs").map(this::gateMemory).toList();
    HostRow memory = new StandaloneRow("gate-memory", Unit.BYTES, 1, drivers);
    var opening =
        new StandaloneRow.Entry(
            Program.of(NodeOpening.class, jvmOptions, List.of()),
            List.of("nm4j, the first in a JVM", "nm4j, a later one"));
    HostRow open = new StandaloneRow("node-open", Unit.MILLISECONDS, 5, List.of(opening));
    String measure = "8 B latency with 256 idle gates";
    return new HostSuite(
        "extras",
        List.of(gates, idle, shmLoad, tcpLoad, memory, open),
        List.of(target("shm", measure, gates, WITH_IDLE_GATES, List.of(DECODER), 1.2)));
  }

  private Suite sweeps() {
    HostRow latency = sweep("latency", ONE_WAY, "aeron latency 8m", Test.PING_PONG);
    HostRow bandwidth = sweep("bandwidth", BANDWIDTH, "aeron stream 64m", Test.STREAM);
    return new HostSuite("sweeps", List.of(latency, bandwidth), List.of());
  }

  private HostRow sweep(String measure, Quantity quantity, String aeronSpec, Test test) {
    List<Implementation> all =
        selected(
            nm4j("shm", measure, "decoder"),
            nm4j("shm", measure, "buffer"),
            aeron(aeronSpec),
            new Ucx("shm", test == Test.PING_PONG),
            new OpenMpi("shm", test));
    int fewRounds = Math.max(1, rounds / 2);
    return new InterleavedRow(measure + "-sweep", quantity, SWEEP, all, fewRounds, 0, true);
  }

  private HostRow load(String name, int count, Implementation... all) {
    return new InterleavedRow(name, TIME, List.of(8), selected(all), rounds, count, true);
  }

  private InterleavedRow row(String name, Quantity quantity, int size, Implementation... all) {
    return new InterleavedRow(name, quantity, List.of(size), selected(all), rounds, 0, true);
  }

  private List<Implementation> selected(Implementation... all) {
    return Stream.of(all).filter(each -> filter.test(each.name())).toList();
  }

  private static Target target(
      String path,
      String measure,
      InterleavedRow row,
      String ours,
      List<String> peers,
      double limit) {
    Target.Bound bound = row.quantity().unit().moreIsBetter() ? AT_LEAST : AT_MOST;
    return Target.of(path, measure, row.name(), row.sizes().getFirst(), ours, peers, bound, limit);
  }

  private Implementation nm4j(String driver, String measure, String api) {
    return jvm("nm4j " + api, String.join(" ", "nm4j", driver, measure, api, "0"));
  }

  private Implementation jvm(String name, String peerSpec, String... ownOptions) {
    var options = Stream.concat(Stream.of(ownOptions), jvmOptions.stream()).toList();
    return new WorkerPair(name, options, peerSpec);
  }

  private Implementation rsocket(String name, String peerSpec) {
    return jvm(name, "rsocket " + peerSpec, "-Dio.netty.leakDetection.level=disabled");
  }

  private Implementation aeron(String peerSpec) {
    return jvm(
        AERON,
        peerSpec,
        "-Dagrona.disable.bounds.checks=true",
        "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
        "--add-opens=java.base/java.util.zip=ALL-UNNAMED");
  }

  private StandaloneRow.Entry gateMemory(String driver) {
    List<String> arguments = List.of(driver, smokeTest ? "2" : "64");
    String name = "nm4j " + (driver.equals("ibverbs") ? "ibverbs on the software HCA" : driver);
    return new StandaloneRow.Entry(
        Program.of(GateMemory.class, GateMemory.JVM_OPTIONS, arguments),
        List.of(name + ", heap", name + ", resident outside the heap"));
  }
}
