package io.nm4j.benchmarks.race;

import static io.nm4j.benchmarks.model.Target.Bound.AT_LEAST;
import static io.nm4j.benchmarks.model.Target.Bound.AT_MOST;

import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.model.Suite;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.benchmarks.model.Unit;
import io.nm4j.benchmarks.race.OpenMpi.Test;
import io.nm4j.benchmarks.side.GateMemory;
import io.nm4j.benchmarks.side.NodeOpening;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Every row of this host: who runs in it, and what nm4j is to reach.
 *
 * @param rounds how many to keep of each figure, in each placement
 * @param entered picks contenders by name
 * @param jvmOptions for every measured JVM
 * @param brief whether to cut waits and crowds down for a smoke test
 */
public record Programme(
    int rounds, Predicate<String> entered, List<String> jvmOptions, boolean brief) {
  private static final int MIB = 1 << 20;
  private static final List<Integer> SWEEP = List.of(8, 64, 512, 4 << 10, 32 << 10, 256 << 10, MIB);
  private static final String AERON = "Aeron";
  private static final String DECODER = "nm4j decoder";
  private static final String CROWDED = "nm4j decoder, 256 idle gates";
  private static final String ON_NM4J = "RSocket on nm4j";
  private static final String ON_NETTY = "RSocket on Reactor Netty";
  private static final List<String> PEERS = List.of(AERON, Ucx.NAME, OpenMpi.NAME);
  private static final List<String> MPI = List.of(OpenMpi.NAME);

  public List<Suite> suites() {
    return List.of(shm(), tcp(), rsocket(), extras(), sweeps());
  }

  private Suite shm() {
    Race latency =
        race(
            "shm-latency",
            Quantity.ONE_WAY,
            8,
            nm4j("shm", "latency", "decoder"),
            nm4j("shm", "latency", "message"),
            nm4j("shm", "latency", "block"),
            aeron("aeron latency 1m"),
            new Ucx("shm", true),
            new OpenMpi("shm", Test.PING_PONG));
    Race reduce =
        race(
            "shm-allreduce",
            Quantity.TIME,
            8,
            nm4j("shm", "latency", "allreduce"),
            new OpenMpi("shm", Test.ALLREDUCE));
    Race rate =
        race(
            "shm-rate",
            Quantity.RATE,
            64,
            nm4j("shm", "rate", "decoder"),
            aeron("aeron stream 64m"),
            new Ucx("shm", false),
            new OpenMpi("shm", Test.STREAM));
    Race bandwidth =
        race(
            "shm-bandwidth",
            Quantity.BANDWIDTH,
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
    Race latency =
        race(
            "tcp-latency",
            Quantity.ONE_WAY,
            8,
            nm4j("tcp", "latency", "decoder"),
            new Ucx("tcp", true),
            new OpenMpi("tcp", Test.PING_PONG));
    Race rate =
        race("tcp-rate", Quantity.RATE, 64, nm4j("tcp", "rate", "decoder"), new Ucx("tcp", false));
    Race bandwidth =
        race(
            "tcp-bandwidth",
            Quantity.BANDWIDTH,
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
    Race trip =
        race(
            "rsocket-round-trip",
            Quantity.TIME,
            8,
            rsocket(ON_NM4J, "nm4j latency"),
            rsocket(ON_NETTY, "netty latency"));
    Race rate =
        race(
            "rsocket-rate",
            Quantity.RATE,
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
    Race gates =
        race(
            "idle-gates",
            Quantity.ONE_WAY,
            8,
            jvm(CROWDED, "nm4j shm latency decoder " + (brief ? 4 : 256)),
            nm4j("shm", "latency", "decoder"));
    String silence = brief ? " PT0.01S" : " PT1S";
    Race idle =
        new Race(
            "after-idle",
            Quantity.TIME,
            List.of(8),
            field(jvm("nm4j shm", "idle shm" + silence), jvm("nm4j tcp", "idle tcp" + silence)),
            Math.min(rounds, 5),
            1 << 13,
            false);
    Race shmLoad =
        new Race(
            "shm-load",
            Quantity.TIME,
            List.of(8),
            field(
                jvm(DECODER, "reactive-load shm 100000"),
                jvm("nm4j block", "load shm 100000"),
                aeron("load aeron 100000")),
            rounds,
            1 << 15,
            true);
    Race tcpLoad =
        new Race(
            "tcp-load",
            Quantity.TIME,
            List.of(8),
            field(jvm(DECODER, "reactive-load tcp 20000")),
            rounds,
            1 << 13,
            true);
    Row memory =
        new Probe(
            "gate-memory",
            Unit.BYTES,
            1,
            Stream.of("shm", "tcp", "ibverbs").map(this::gateMemory).toList());
    var opening =
        new Probe.Program(
            Host.java(jvmOptions, Host.classPath(), NodeOpening.class, List.of()),
            List.of("nm4j, the first in a JVM", "nm4j, a later one"));
    return new HostSuite(
        "extras",
        List.of(
            gates,
            idle,
            shmLoad,
            tcpLoad,
            memory,
            new Probe("node-open", Unit.MILLISECONDS, 5, List.of(opening))),
        List.of(
            target(
                "shm", "8 B latency with 256 idle gates", gates, CROWDED, List.of(DECODER), 1.2)));
  }

  private Suite sweeps() {
    int few = Math.max(1, rounds / 2);
    Race latency =
        new Race(
            "latency-sweep",
            Quantity.ONE_WAY,
            SWEEP,
            field(
                nm4j("shm", "latency", "decoder"),
                nm4j("shm", "latency", "buffer"),
                aeron("aeron latency 8m"),
                new Ucx("shm", true),
                new OpenMpi("shm", Test.PING_PONG)),
            few,
            0,
            true);
    Race bandwidth =
        new Race(
            "bandwidth-sweep",
            Quantity.BANDWIDTH,
            SWEEP,
            field(
                nm4j("shm", "bandwidth", "decoder"),
                nm4j("shm", "bandwidth", "buffer"),
                aeron("aeron stream 64m"),
                new Ucx("shm", false),
                new OpenMpi("shm", Test.STREAM)),
            few,
            0,
            true);
    return new HostSuite("sweeps", List.of(latency, bandwidth), List.of());
  }

  private Race race(String name, Quantity quantity, int size, Contender... contenders) {
    return new Race(name, quantity, List.of(size), field(contenders), rounds, 0, true);
  }

  private List<Contender> field(Contender... contenders) {
    return Stream.of(contenders).filter(contender -> entered.test(contender.name())).toList();
  }

  private static Target target(
      String path, String measure, Race race, String contender, List<String> peers, double limit) {
    Target.Bound bound = race.quantity().unit().moreIsBetter() ? AT_LEAST : AT_MOST;
    return Target.of(
        path, measure, race.name(), race.sizes().getFirst(), contender, peers, bound, limit);
  }

  private Contender nm4j(String driver, String measure, String api) {
    var launch = new JvmPair.Launch(jvmOptions, Host.classPath(), api.equals("allreduce"));
    return new JvmPair("nm4j " + api, launch, String.join(" ", "nm4j", driver, measure, api, "0"));
  }

  private Contender jvm(String name, String player) {
    return new JvmPair(name, new JvmPair.Launch(jvmOptions, Host.classPath(), false), player);
  }

  private Contender rsocket(String name, String player) {
    List<String> options = with("-Dio.netty.leakDetection.level=disabled");
    return new JvmPair(
        name, new JvmPair.Launch(options, Host.classPath(), false), "rsocket " + player);
  }

  private Contender aeron(String player) {
    List<String> options =
        with(
            "-Dagrona.disable.bounds.checks=true",
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
            "--add-opens=java.base/java.util.zip=ALL-UNNAMED");
    String ownAgronaFirst =
        Arrays.stream(Host.classPath().split(File.pathSeparator))
            .sorted(Comparator.comparing(entry -> !entry.contains("aeron-all")))
            .collect(Collectors.joining(File.pathSeparator));
    return new JvmPair(AERON, new JvmPair.Launch(options, ownAgronaFirst, false), player);
  }

  private Probe.Program gateMemory(String driver) {
    List<String> arguments = List.of(driver, brief ? "2" : "64");
    String name = "nm4j " + (driver.equals("ibverbs") ? "ibverbs on the software HCA" : driver);
    return new Probe.Program(
        Host.java(GateMemory.JVM_OPTIONS, Host.classPath(), GateMemory.class, arguments),
        List.of(name + ", heap", name + ", resident outside the heap"));
  }

  private List<String> with(String... options) {
    var all = new ArrayList<>(List.of(options));
    all.addAll(jvmOptions);
    return all;
  }
}
