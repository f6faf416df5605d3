package io.nm4j.benchmarks.host;

import static io.nm4j.benchmarks.model.Quantity.BANDWIDTH;
import static io.nm4j.benchmarks.model.Quantity.LONG_TIME;
import static io.nm4j.benchmarks.model.Quantity.ONE_WAY;
import static io.nm4j.benchmarks.model.Quantity.RATE;
import static io.nm4j.benchmarks.model.Quantity.TIME;
import static io.nm4j.benchmarks.model.Target.Bound.AT_LEAST;
import static io.nm4j.benchmarks.model.Target.Bound.AT_MOST;

import io.nm4j.benchmarks.host.Workers.Round;
import io.nm4j.benchmarks.model.Quantity;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.benchmarks.model.Unit;
import io.nm4j.benchmarks.suite.Build;
import io.nm4j.benchmarks.suite.Suite;
import io.nm4j.benchmarks.worker.GateMemory;
import io.nm4j.benchmarks.worker.NodeOpening;
import io.nm4j.cli.launch.Program;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Defines the suites that run on this host: their rows, implementations and targets.
 *
 * @param rounds how many to keep of each figure, in each placement
 * @param filter picks contenders by name
 * @param builds the build under test, and then any baseline
 * @param jvmOptions for every measured JVM
 * @param smokeTest whether to shorten the waits and use fewer idle gates and ranks
 */
public record HostSuites(
    int rounds,
    Predicate<String> filter,
    List<Build> builds,
    List<String> jvmOptions,
    boolean smokeTest) {
  private static final int KIB = 1 << 10;
  private static final int MIB = 1 << 20;
  private static final List<Integer> SMALL = List.of(8);
  private static final List<Integer> LATENCY_SWEEP =
      List.of(8, 64, 512, 4 * KIB, 32 * KIB, 256 * KIB, MIB);

  /** 16 KiB is the largest eager message, so 17 KiB is about the smallest rendezvous. */
  private static final List<Integer> BANDWIDTH_SWEEP =
      List.of(64, 512, 4 * KIB, 16 * KIB, 17 * KIB, 32 * KIB, 128 * KIB, MIB, 4 * MIB, 16 * MIB);

  private static final List<String> RINGS =
      List.of("256k", "512k", "1m", "2m", "4m", "8m", "16m", "32m");
  private static final List<String> COLLECTIVES =
      List.of(
          "allReduceInto", "broadcastInto", "allGatherInto", "allToAllInto", "reduceScatterInto");
  private static final Duration MIXED_WARM_UP = Duration.ofSeconds(8);
  private static final Duration ROW_TIME_FOR_EACH_ROUND = Duration.ofSeconds(4);
  private static final String AERON = "Aeron";
  private static final String ON_NM4J = "RSocket on nm4j";
  private static final String ON_NETTY = "RSocket on Reactor Netty";
  private static final List<String> PEERS = List.of(AERON, Ucx.NAME, OpenMpi.NAME);
  private static final List<String> SOCKETS = List.of("epoll TCP", "domain socket");
  private static final List<String> MPI = List.of(OpenMpi.NAME);

  public List<Suite> suites() {
    return List.of(shm(), tcp(), tls(), ranks(), collectives(), rsocket(), netty(), extras());
  }

  private Suite shm() {
    Map<Build, Workers> nm4j = nm4j("shm");
    Workers own = nm4j.values().iterator().next();
    Workers mpi = OpenMpi.workers("shm", 2);
    Workers aeronPing = jvms().aeron("latency 1m");
    Workers aeronStream = jvms().aeron("stream 64m");
    List<Implementation> pings =
        styles(nm4j, "ping", "decoder", "publisher", "flatMap", "block", "block-subscribed");
    var latency = row("shm-latency", ONE_WAY, SMALL, pings, pingPeers(aeronPing, mpi));
    List<Implementation> small = styles(nm4j, "stream", "decoder", "publisher", "flatMap");
    var rate = row("shm-rate", RATE, List.of(64), small, streamPeers(aeronStream, mpi));
    List<Implementation> large =
        styles(nm4j, "stream", "decoder", "publisher", "segment", "buffer");
    var bandwidth =
        row("shm-bandwidth", BANDWIDTH, List.of(MIB), large, streamPeers(aeronStream, mpi));
    // Aeron's largest message is an eighth of its term.
    var sweep =
        row(
            "bandwidth-sweep",
            BANDWIDTH,
            BANDWIDTH_SWEEP,
            styles(Map.of(builds.getFirst(), own), "stream", "decoder", "segment"),
            streamPeers(jvms().aeron("stream 128m"), mpi));
    var paced = new ArrayList<Implementation>();
    paced.add(own.contender("nm4j decoder", "reactive-load 100000"));
    nm4j.forEach((build, on) -> paced.add(on.contender(build.name() + " block", "load 100000")));
    paced.add(aeronPing.contender(AERON, "load 100000"));
    var load = fixed("shm-load", TIME, rounds, 1 << 15, true, paced);
    List<Implementation> rings =
        RINGS.stream()
            .map(size -> own.contender("nm4j, shm.ring=" + size, "ring " + size))
            .toList();
    List<Implementation> unset = List.of(own.contender("nm4j, default", "stream-segment"));
    var ring = row("shm-ring", BANDWIDTH, List.of(4 * KIB, MIB), unset, rings);
    List<String> fixedRings = rings.stream().map(Implementation::name).toList();
    return new HostSuite(
        "shm",
        // The last row opens more nodes in the JVMs.
        List.of(latency, rate, bandwidth, sweep, load, ring),
        List.of(
            target("shm", "8 B one way", latency, "decoder", PEERS, 1),
            target("shm", "8 B one way", latency, "publisher", PEERS, 1),
            target("shm", "8 B one way", latency, "flatMap", PEERS, 1),
            target("shm", "8 B one way", latency, "block", MPI, 1),
            target("shm", "8 B one way", latency, "block-subscribed", MPI, 1),
            target("shm", "64 B stream", rate, "decoder", PEERS, 1.25),
            target("shm", "64 B stream", rate, "publisher", PEERS, 1.25),
            target("shm", "1 MiB stream", bandwidth, "decoder", PEERS, 1.25),
            target("shm", "1 MiB stream", bandwidth, "publisher", PEERS, 1.25),
            target("shm", "1 MiB stream", bandwidth, "segment", PEERS, 1.25),
            target("shm", "stream of any size", sweep, "decoder", PEERS, 0.9),
            target("shm", "stream of any size", sweep, "segment", PEERS, 0.9),
            Target.of(
                "shm", "default ring", ring.name(), "nm4j, default", fixedRings, AT_LEAST, 0.9),
            target("shm", "p99.9 at 100,000 a second", load, "block", List.of(AERON), 1.5)));
  }

  private Suite tcp() {
    Map<Build, Workers> nm4j = nm4j("tcp");
    List<Implementation> pingPeers =
        List.of(
            new Ucx("tcp", true), OpenMpi.workers("tcp", 2).contender(OpenMpi.NAME, "ping-pong"));
    var latency = row("tcp-latency", ONE_WAY, SMALL, styles(nm4j, "ping", "decoder"), pingPeers);
    List<Implementation> ucx = List.of(new Ucx("tcp", false));
    var rate = row("tcp-rate", RATE, List.of(64), styles(nm4j, "stream", "decoder"), ucx);
    List<Implementation> large = styles(nm4j, "stream", "decoder", "segment");
    var bandwidth = row("tcp-bandwidth", BANDWIDTH, List.of(64 * KIB, MIB), large, ucx);
    var paced = new ArrayList<Implementation>();
    nm4j.forEach((b, on) -> paced.add(on.contender(b.name() + " decoder", "reactive-load 20000")));
    return new HostSuite(
        "tcp",
        List.of(latency, rate, bandwidth, fixed("tcp-load", TIME, rounds, 1 << 13, true, paced)),
        List.of(
            target("TCP", "stream", bandwidth, "decoder", List.of(Ucx.NAME), 0.9),
            target("TCP", "stream", bandwidth, "segment", List.of(Ucx.NAME), 0.9)));
  }

  private Suite tls() {
    String name = "Netty SslHandler";
    List<Implementation> ours =
        styles(
            Map.of(builds.getFirst(), jvms().tls("nm4j tcp 0", "stream-decoder")),
            "stream",
            "decoder");
    List<Implementation> netty =
        List.of(jvms().tls("netty-tls", "stream").contender(name, "stream"));
    var rate = row("tls-rate", RATE, List.of(64), ours, netty);
    var bandwidth = row("tls-bandwidth", BANDWIDTH, List.of(MIB), ours, netty);
    return new HostSuite(
        "tls",
        List.of(rate, bandwidth),
        List.of(
            target("TLS", "64 B stream", rate, "decoder", List.of(name), 1),
            target("TLS", "1 MiB stream", bandwidth, "decoder", List.of(name), 0.9)));
  }

  private Suite ranks() {
    List<Implementation> jobs =
        builds.stream()
            .<Implementation>map(build -> new JobStart(build, smokeTest ? 2 : 16, jvmOptions))
            .toList();
    var start = cold("start-up", 2, jobs);
    int ranks = smokeTest ? 4 : 8;
    Workers nm4j = jvms().job(ranks);
    Workers mpi = OpenMpi.workers("shm", ranks);
    List<Implementation> newJobs =
        List.of(
            nm4j.coldContender("nm4j barrier", "barrier"),
            mpi.coldContender(OpenMpi.NAME, "barrier"));
    var first = cold("first-barriers", 2000, newJobs);
    var warm =
        row(
            "barrier",
            TIME,
            SMALL,
            List.of(nm4j.contender("nm4j barrier", "barrier")),
            List.of(mpi.contender(OpenMpi.NAME, "barrier")));
    List<String> baseline = List.of(Build.BASELINE + " run");
    return new HostSuite(
        "ranks",
        List.of(start, first, warm),
        List.of(
            target("8 ranks on 2 cores", "warm", warm, "barrier", MPI, 3),
            target("8 ranks on 2 cores", "first 2,000 calls", first, "barrier", List.of(), 2)
                .judgedFrom(1),
            target("16 ranks", "time to a first barrier", start, "run", baseline, 1 / 3.0)
                .judgedFrom(1)));
  }

  private Suite collectives() {
    var rows = new ArrayList<HostRow>();
    var targets = new ArrayList<Target>();
    List<Integer> large = smokeTest ? List.of(MIB) : List.of(MIB, 64 * MIB);
    Workers pair = jvms().job(2);
    for (int ranks : smokeTest ? List.of(2) : List.of(2, 4)) {
      Workers nm4j = ranks == 2 ? pair : jvms().job(ranks);
      Workers mpi = OpenMpi.workers("shm", ranks);
      for (String call : COLLECTIVES) {
        List<Implementation> ours = List.of(nm4j.contender("nm4j " + call, "collective " + call));
        List<Implementation> theirs = List.of(mpi.contender(OpenMpi.NAME, call));
        if (ranks == 2) {
          var small = row(call + "-small", TIME, List.of(8, KIB), ours, theirs);
          rows.add(small);
          targets.add(target("2 ranks", "8 B and 1 KiB", small, call, MPI, 1.5));
        }
        var row = row(call + "-" + ranks, TIME, large, ours, theirs);
        rows.add(row);
        targets.add(target(ranks + " ranks", "1 and 64 MiB", row, call, MPI, ranks == 2 ? 1 : 1.5));
      }
    }
    var garbage =
        selected(
            COLLECTIVES.stream().map(call -> pair.contender("nm4j " + call, "garbage " + call)));
    rows.add(
        new InterleavedRow(
            "collective-garbage",
            Quantity.BYTES,
            List.of(KIB),
            garbage,
            3,
            1 << 12,
            false,
            rowTime()));
    rows.add(
        new InterleavedRow(
            "collective-garbage-large",
            Quantity.BYTES,
            List.of(large.getLast()),
            garbage,
            3,
            16,
            false,
            rowTime()));
    var urgent = selected(Stream.of(pair.contender("nm4j allReduceInto", "urgent allReduceInto")));
    rows.add(
        new InterleavedRow(
            "collective-urgent", TIME, List.of(large.getLast()), urgent, 3, 16, false, rowTime()));
    return new HostSuite("collectives", rows, targets);
  }

  private Suite netty() {
    Round[] calls = {new Round("unary", 8, 512), new Round("stream", MIB, 32)};
    Map<String, Workers> echo = onTransports("netty-echo %s", new Round("echo", 8, 4096));
    Map<String, Workers> direct = onTransports("grpc %s direct", calls);
    Map<String, Workers> pooled = onTransports("grpc %s pooled", calls);
    var roundTrip = nettyRow("netty-echo", TIME, 8, echo, "echo");
    var unary = nettyRow("grpc-unary", TIME, 8, direct, "unary");
    var stream = nettyRow("grpc-stream", BANDWIDTH, MIB, direct, "stream");
    var pooledUnary = nettyRow("grpc-unary-pooled", TIME, 8, pooled, "unary");
    var pooledStream = nettyRow("grpc-stream-pooled", BANDWIDTH, MIB, pooled, "stream");
    return new HostSuite(
        "netty",
        List.of(roundTrip, unary, stream, pooledUnary, pooledStream),
        List.of(
            target("Netty", "round trip", roundTrip, "echo", SOCKETS, 0.2),
            target("gRPC, direct", "8 B call", unary, "unary", SOCKETS, 0.5),
            target("gRPC, direct", "1 MiB messages", stream, "stream", SOCKETS, 1.5),
            target("gRPC, default executors", "8 B call", pooledUnary, "unary", SOCKETS, 0.5),
            target(
                "gRPC, default executors",
                "1 MiB messages",
                pooledStream,
                "stream",
                SOCKETS,
                1.5)));
  }

  /** The workers of one program, by the name of their transport. */
  private Map<String, Workers> onTransports(String spec, Round... warmUp) {
    return Stream.of("nm4j", "epoll", "domain")
        .collect(
            Collectors.toMap(
                name -> name, name -> jvms().onNetty(spec.replace("%s", name), warmUp)));
  }

  private InterleavedRow nettyRow(
      String name, Quantity quantity, int size, Map<String, Workers> on, String workload) {
    BiFunction<String, String, Implementation> contender =
        (transport, called) ->
            Objects.requireNonNull(on.get(transport)).contender(called, workload);
    return row(
        name,
        quantity,
        List.of(size),
        List.of(contender.apply("nm4j", "nm4j " + workload)),
        List.of(
            contender.apply("epoll", SOCKETS.getFirst()),
            contender.apply("domain", SOCKETS.getLast())));
  }

  private Suite rsocket() {
    return new HostSuite(
        "rsocket",
        List.of(
            rsocket("rsocket-round-trip", TIME, 8, "latency"),
            rsocket("rsocket-rate", RATE, 64, "stream")),
        List.of());
  }

  private HostRow rsocket(String name, Quantity quantity, int size, String workload) {
    var warmUp = new Round(workload, size, 1024);
    return row(
        name,
        quantity,
        List.of(size),
        List.of(jvms().onNetty("rsocket nm4j " + workload, warmUp).contender(ON_NM4J, workload)),
        List.of(jvms().onNetty("rsocket netty " + workload, warmUp).contender(ON_NETTY, workload)));
  }

  private Suite extras() {
    Build build = builds.getFirst();
    Workers shm = jvms().nm4j(build, "shm", 0);
    Workers mpi = OpenMpi.workers("shm", 2);
    var drivers = Stream.of("shm", "tcp", "ibverbs").map(this::gateMemory).toList();
    HostRow memory = new StandaloneRow("gate-memory", Unit.BYTES, 1, drivers);
    var opening =
        new StandaloneRow.Entry(
            Program.of(NodeOpening.class, jvmOptions, List.of()),
            List.of("nm4j, the first in a JVM", "nm4j, a later one"));
    HostRow open = new StandaloneRow("node-open", Unit.MILLISECONDS, 5, List.of(opening));
    var reduce =
        row(
            "shm-allreduce",
            TIME,
            SMALL,
            List.of(jvms().job(2).contender("nm4j allreduce", "allreduce")),
            List.of(mpi.contender(OpenMpi.NAME, "allreduce")));
    var sweep =
        row(
            "latency-sweep",
            ONE_WAY,
            LATENCY_SWEEP,
            styles(Map.of(build, shm), "ping", "decoder", "block"),
            pingPeers(jvms().aeron("latency 8m"), mpi));
    String silence = smokeTest ? "idle PT0.01S" : "idle PT1S";
    List<Implementation> sleepers =
        List.of(
            shm.contender("nm4j shm", silence),
            jvms().nm4j(build, "tcp", 0).contender("nm4j tcp", silence));
    var idle = fixed("after-idle", TIME, Math.min(rounds, 5), 1 << 13, false, sleepers);
    Workers crowded = jvms().nm4j(build, "shm", smokeTest ? 4 : 256);
    var gates =
        row(
            "idle-gates",
            ONE_WAY,
            SMALL,
            List.of(crowded.contender("nm4j decoder, 256 idle gates", "ping-decoder")),
            styles(Map.of(build, shm), "ping", "decoder"));
    // The last row's idle nodes would disturb any later one.
    return new HostSuite("extras", List.of(memory, open, reduce, sweep, idle, gates), List.of());
  }

  private Jvms jvms() {
    return new Jvms(jvmOptions, smokeTest ? Duration.ZERO : MIXED_WARM_UP);
  }

  private Map<Build, Workers> nm4j(String driver) {
    var workers = new LinkedHashMap<Build, Workers>();
    builds.forEach(build -> workers.put(build, jvms().nm4j(build, driver, 0)));
    return workers;
  }

  /** A contender for each style of a {@code ping} or {@code stream}, on each build. */
  private static List<Implementation> styles(
      Map<Build, Workers> nm4j, String pattern, String... styles) {
    var all = new ArrayList<Implementation>();
    for (String style : styles) {
      nm4j.forEach(
          (build, on) -> all.add(on.contender(build.name() + " " + style, pattern + "-" + style)));
    }
    return all;
  }

  private static List<Implementation> pingPeers(Workers aeron, Workers mpi) {
    return List.of(
        aeron.contender(AERON, "ping-pong"),
        new Ucx("shm", true),
        mpi.contender(OpenMpi.NAME, "ping-pong"));
  }

  private static List<Implementation> streamPeers(Workers aeron, Workers mpi) {
    return List.of(
        aeron.contender(AERON, "stream"),
        new Ucx("shm", false),
        mpi.contender(OpenMpi.NAME, "stream"));
  }

  private InterleavedRow row(
      String name,
      Quantity quantity,
      List<Integer> sizes,
      List<Implementation> ours,
      List<Implementation> others) {
    var all = selected(Stream.concat(ours.stream(), others.stream()));
    // A sweep has many cases, so it keeps fewer rounds of each.
    int kept = sizes.size() > 2 ? Math.max(1, rounds / 2) : rounds;
    return new InterleavedRow(name, quantity, sizes, all, kept, 0, true, rowTime());
  }

  private InterleavedRow fixed(
      String name, Quantity quantity, int kept, int count, boolean floor, List<Implementation> of) {
    var all = selected(of.stream());
    return new InterleavedRow(name, quantity, SMALL, all, kept, count, floor, rowTime());
  }

  /** A row in which each round is a new job, and so takes seconds. */
  private InterleavedRow cold(String name, int count, List<Implementation> of) {
    var all = selected(of.stream());
    int kept = Math.min(rounds, 3);
    return new InterleavedRow(name, LONG_TIME, List.of(0), all, kept, count, false, rowTime());
  }

  private Duration rowTime() {
    return ROW_TIME_FOR_EACH_ROUND.multipliedBy(rounds);
  }

  private List<Implementation> selected(Stream<Implementation> all) {
    return all.filter(each -> filter.test(each.name())).toList();
  }

  private static Target target(
      String path,
      String measure,
      InterleavedRow row,
      String style,
      List<String> peers,
      double limit) {
    Target.Bound bound = row.quantity().unit().moreIsBetter() ? AT_LEAST : AT_MOST;
    String contender = Build.CURRENT + " " + style;
    return Target.of(path, measure + ", " + style, row.name(), contender, peers, bound, limit);
  }

  private StandaloneRow.Entry gateMemory(String driver) {
    List<String> arguments = List.of(driver, smokeTest ? "2" : "64");
    String name = "nm4j " + (driver.equals("ibverbs") ? "ibverbs on the software HCA" : driver);
    return new StandaloneRow.Entry(
        Program.of(GateMemory.class, GateMemory.JVM_OPTIONS, arguments),
        List.of(name + ", heap", name + ", resident outside the heap"));
  }
}
