package io.nm4j.ranks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.JobStatus;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.core.spi.TagSpaces;
import io.nm4j.ranks.launcher.Launcher;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * What all the worlds of one rank share: the launcher, the node and the gates. Safe for any thread.
 */
final class Job {
  /** Jobs use the upper half of the tag spaces: the watchdog's, the first world's, then splits'. */
  private static final int WATCHDOG_SPACE = TagSpaces.FIRST_JOB;

  private static final int FIRST_WORLD_SPACE = WATCHDOG_SPACE + 1;
  private static final int MOST_WAITS_SHOWN = 32;
  private static final String TCP_ADDRESS = "tcp.address";

  private static final Duration CLOSE_FLUSH_TIMEOUT = Duration.ofSeconds(1);

  final int rank;
  final Node node;
  final EngineExecutor loop;
  final NodeEngine engine;
  final CollectiveWatchdog watchdog;
  final Workspace workspace;

  /** Guarded by itself. */
  private final Launcher launcher;

  private final AtomicReferenceArray<@Nullable Gate> gates;
  private final AtomicInteger lastSpace = new AtomicInteger(FIRST_WORLD_SPACE);
  private final boolean printsCounters;

  /** The ranks whose gates' ends the worlds are told of. Owned by the engine. */
  private final BitSet watched = new BitSet();

  // Set while joining. A number for each rank's host; and in a large job, each rank's URL.
  private volatile int[] hosts;
  private volatile List<String> urls = List.of();

  private volatile @Nullable Failure relayedLoss;
  private final AtomicBoolean closed = new AtomicBoolean();

  private Job(Launcher launcher, Node node, NodeConfig config) {
    NodeAccess access = NodeAccess.get();
    printsCounters = access.setting(config, "world.counters", Boolean.class);
    workspace = new Workspace(node);
    hosts = new int[launcher.size()];
    this.launcher = launcher;
    this.node = node;
    rank = launcher.rank();
    engine = NodeAccess.engine(node);
    loop = engine.executor();
    gates = new AtomicReferenceArray<>(launcher.size());
    watchdog =
        new CollectiveWatchdog(
            this, WATCHDOG_SPACE, access.setting(config, "world.warn.after", Duration.class));
  }

  /**
   * Opens a node that suits where the ranks are, and exchanges URLs. Returns the communicator of
   * all ranks. If it throws, the caller must abandon the launcher.
   */
  static Communicator join(Launcher launcher, NodeConfig config) throws IOException {
    NodeAccess access = NodeAccess.get();
    int preconnectLimit = access.setting(config, "join.preconnect", Integer.class);
    boolean small = launcher.size() <= preconnectLimit;
    Locality here = Locality.here();
    launcher.put("place", here.encode());
    launcher.fence();
    List<Locality> others = neighbours(launcher, small);
    boolean beyondLoopback =
        !others.stream().allMatch(here::sharesLoopbackWith)
            || (launcher.localSize() == 0 ? !small : launcher.localSize() < launcher.size());
    boolean listenOnAll = beyondLoopback && !access.isSet(config, TCP_ADDRESS);
    Node node = Node.open(listenOnAll ? config.with(TCP_ADDRESS, "*") : config);
    try {
      long ranksOnSameCores = others.stream().filter(here::sharesCoresWith).count();
      if (ranksOnSameCores > Runtime.getRuntime().availableProcessors()) {
        NodeAccess.engine(node).oversubscribed();
      }
      var job = new Job(launcher, node, config);
      job.start();
      String url =
          job.exchangeUrls(
              preconnectLimit, peer -> small && here.sharesLoopbackWith(others.get(peer)));
      job.setHosts(
          small
              ? others
              : job.gatherPlaces(
                  here, url, access.setting(config, "join.timeout", Duration.class)));
      launcher.joined();
      return job.createWorld(FIRST_WORLD_SPACE);
    } catch (IOException | RuntimeException e) {
      node.close();
      throw e;
    }
  }

  /**
   * Joins on a node that is open already, and never waits, so the node needs no thread. The
   * launcher must know every rank's URL. Returns the communicator of all ranks.
   */
  static Communicator on(Node node, Launcher launcher, int[] hosts) {
    Job job = new Job(launcher, node, NodeConfig.defaults());
    job.hosts = hosts;
    job.start();
    return job.createWorld(FIRST_WORLD_SPACE);
  }

  /** The localities of all ranks; in a large job, of those that are likely to be on this host. */
  private static List<Locality> neighbours(Launcher launcher, boolean small) throws IOException {
    int radius = small ? launcher.size() : Math.max(1, launcher.localSize());
    int end = Math.min(launcher.size(), launcher.rank() + radius);
    var localities = new ArrayList<Locality>();
    for (int other = Math.max(0, launcher.rank() - radius + 1); other < end; other++) {
      localities.add(Locality.parse(launcher.get(other, "place")));
    }
    return localities;
  }

  private void start() {
    watchdog.start();
    engine.describeJobBy(this::status);
  }

  private Communicator createWorld(int space) {
    int[] spaces = new int[gates.length()];
    Arrays.fill(spaces, space);
    return newCommunicator(rank, IntStream.range(0, gates.length()).toArray(), spaces);
  }

  /**
   * Has a large job tell itself where its ranks are, in a logarithmic number of steps. Asking the
   * launcher would take each rank a request for every other, and later ones would block the engine.
   */
  private List<Locality> gatherPlaces(Locality here, String url, Duration timeout)
      throws IOException {
    World all = new World(createWorld(newSpace()), false);
    List<byte[]> entries;
    try {
      entries =
          Objects.requireNonNull(
              all.allGather((here.encode() + " " + url).getBytes(UTF_8)).block(timeout));
    } catch (RuntimeException e) {
      throw new IOException(e.getMessage(), e);
    }
    List<String[]> fields =
        entries.stream().map(entry -> new String(entry, UTF_8).split(" ", 2)).toList();
    urls = fields.stream().map(entry -> entry[1]).toList();
    List<Locality> places = new ArrayList<>();
    for (String[] entry : fields) {
      places.add(Locality.parse(entry[0]));
    }
    return places;
  }

  private void setHosts(List<Locality> places) {
    Map<List<String>, Integer> numbers = new HashMap<>();
    hosts =
        places.stream()
            .mapToInt(
                it ->
                    numbers.computeIfAbsent(List.of(it.host(), it.network()), _ -> numbers.size()))
            .toArray();
  }

  int hostOf(int jobRank) {
    return hosts[jobRank];
  }

  /** Returns this rank's own. */
  private String exchangeUrls(int preconnectLimit, IntPredicate onThisHost) throws IOException {
    // Also in a large job, where the URL is the plain one, this makes drivers prepare connections.
    String mine =
        gates.length() > 1
            ? CompletableFuture.supplyAsync(
                    () -> engine.rankUrl(rank, gates.length(), preconnectLimit, onThisHost),
                    loop::submit)
                .join()
            : node.url().encode();
    launcher.put("url", mine);
    launcher.fence();
    if (gates.length() > 1 && gates.length() <= preconnectLimit) {
      var wide = new ArrayList<String>();
      for (int other = 0; other < gates.length(); other++) {
        wide.add(launcher.get(other, "url"));
        var _ = setGate(other, NodeUrl.parse(wide.getLast()));
      }
      IntStream others = IntStream.range(0, wide.size()).filter(other -> other != rank);
      CompletableFuture.runAsync(
              () -> others.forEach(other -> engine.preconnect(other, wide.get(other))),
              loop::submit)
          .join();
      launcher.fence();
    }
    return mine;
  }

  /** The same gate each time, so that a rank which has gone is never dialled anew. */
  Gate gate(int jobRank) {
    Gate gate = gates.get(jobRank);
    return gate != null ? gate : lookUp(jobRank);
  }

  Endpoint endpoint(int jobRank) {
    return NodeAccess.get().endpoint(gate(jobRank));
  }

  private Gate lookUp(int jobRank) {
    synchronized (launcher) {
      Gate gate = gates.get(jobRank);
      if (gate == null) {
        gate = setGate(jobRank, jobRank == rank ? node.url() : urlOf(jobRank));
      }
      return gate;
    }
  }

  private Gate setGate(int jobRank, NodeUrl url) {
    Gate gate = node.gate(url);
    NodeAccess.get().endpoint(gate).waitForPausedPeer();
    gates.set(jobRank, gate);
    return gate;
  }

  /**
   * Connects to a rank, and has every world told when that gate ends. Returns why, if it has. In
   * the loop.
   */
  @Nullable Failure watch(int jobRank) {
    Endpoint gate;
    try {
      gate = endpoint(jobRank);
    } catch (RuntimeException noGate) {
      return closed.get() ? null : Failure.lost(String.valueOf(noGate.getMessage()), noGate);
    }
    if (!watched.get(jobRank)) {
      watched.set(jobRank);
      gate.connect();
      var _ = gate.ended().thenAccept(why -> loop.execute(() -> gateEnded(jobRank, why)));
    }
    return gate.ended().isDone() ? gate.ended().join() : null;
  }

  /** A user knows that a rank is lost, or does without it. */
  void markLossReported(int jobRank) {
    if (gates.get(jobRank) != null) {
      var _ = endpoint(jobRank).ended().thenAccept(Failure::markReported);
    }
  }

  private void gateEnded(int jobRank, Failure why) {
    for (Communicator comm : watchdog.worlds()) {
      int member = comm.memberOf(jobRank);
      if (member >= 0) {
        comm.members.ended(member, why);
      }
    }
  }

  private JobStatus status() {
    Map<String, Long> ranks = new HashMap<>();
    IntStream.range(0, gates.length())
        .filter(it -> gates.get(it) != null)
        .forEach(it -> ranks.put(String.valueOf(endpoint(it).peer()), (long) it));
    List<String> waits = new ArrayList<>();
    watchdog.worlds().forEach(comm -> WaitLog.report(comm, waits::add));
    return new JobStatus(
        rank, gates.length(), ranks, waits.stream().limit(MOST_WAITS_SHOWN).toList());
  }

  private NodeUrl urlOf(int jobRank) {
    if (closed.get()) {
      throw new IllegalStateException("the world is closed");
    }
    try {
      return NodeUrl.parse(urls.isEmpty() ? launcher.get(jobRank, "url") : urls.get(jobRank));
    } catch (IOException e) {
      throw new IllegalStateException("cannot find rank " + jobRank + ": " + e.getMessage(), e);
    }
  }

  /**
   * A tag space for a new world. None is used twice, so no late message can match in a later world.
   */
  int newSpace() {
    int space = lastSpace.updateAndGet(last -> Math.min(last + 1, TagSpaces.FIRST_SERVICE));
    if (space == TagSpaces.FIRST_SERVICE) {
      throw new IllegalStateException(
          "this rank has called split %d times, which is the limit; keep worlds and use them again"
              .formatted(TagSpaces.FIRST_SERVICE - 1 - FIRST_WORLD_SPACE));
    }
    return space;
  }

  Communicator newCommunicator(int member, int[] jobRanks, int[] spaces) {
    var comm = new Communicator(this, member, jobRanks, spaces);
    loop.execute(() -> watchdog.add(comm));
    return comm;
  }

  void close() {
    if (!closed.getAndSet(true)) {
      // First, so that the launcher sees this exit before the failures that it causes elsewhere.
      synchronized (launcher) {
        launcher.close();
      }
      if (printsCounters) {
        printCounters();
      }
      flushWatchdogMessages(
          CompletableFuture.runAsync(
              () -> {
                watchdog.closeAll();
                workspace.close();
              },
              loop::submit));
    }
    try {
      node.close();
    } catch (PeerLostException loss) {
      // A collective has told the user of a lost rank, though from another rank's gate to it.
      Failure told = relayedLoss;
      if (told == null || !told.reported()) {
        throw loss;
      }
    }
  }

  /** The failure for a loss that another rank has reported. */
  Failure relayedLoss(String message) {
    Failure loss = Failure.lost(message);
    Failure earlier = relayedLoss;
    if (earlier == null || !earlier.reported()) {
      relayedLoss = loss;
    }
    return loss;
  }

  /** Closing the node fails pending sends, and other ranks should still learn why a call failed. */
  private void flushWatchdogMessages(CompletableFuture<?> posted) {
    if (loop.inLoop() || Schedulers.isInNonBlockingThread()) {
      return;
    }
    long start = System.nanoTime();
    while (!(posted.isDone() && watchdog.allSent())
        && System.nanoTime() - start < CLOSE_FLUSH_TIMEOUT.toNanos()) {
      LockSupport.parkNanos(100_000);
    }
  }

  private void printCounters() {
    var lines = new StringBuilder();
    node.counters()
        .forEach((name, count) -> lines.append("rank " + rank + " " + name + " " + count + "\n"));
    System.err.print(lines);
  }
}
