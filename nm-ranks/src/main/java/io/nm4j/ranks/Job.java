package io.nm4j.ranks;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.progress.Progress;
import io.nm4j.core.setting.JobSettings;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.wire.Frame;
import io.nm4j.ranks.launcher.Launcher;
import io.nm4j.sibling.NodeAccess;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * What all the worlds of one rank share: the launcher, the node and the gates. Safe for any thread.
 */
final class Job {
  /** Jobs start halfway up the tag spaces: notices, the whole world, and then each split. */
  private static final int NOTICE_SPACE = Frame.MAX_SPACE / 2 + 2;

  private static final int FIRST_WORLD_SPACE = NOTICE_SPACE + 1;
  private static final Setting<String> TCP_ADDRESS = Setting.text("tcp.address", "", "");
  private static final Duration LAST_NOTICES = Duration.ofSeconds(1);

  final int rank;
  final Node node;
  final Loop loop;
  final Progress progress;
  final Referee referee;

  /** Guarded by itself. */
  private final Launcher launcher;

  private final AtomicReferenceArray<@Nullable Gate> gates;
  private final AtomicInteger lastSpace = new AtomicInteger(FIRST_WORLD_SPACE);
  private final AtomicBoolean closed = new AtomicBoolean();

  private Job(Launcher launcher, Node node) {
    this.launcher = launcher;
    this.node = node;
    rank = launcher.rank();
    progress = NodeAccess.progress(node);
    loop = progress.loop();
    gates = new AtomicReferenceArray<>(launcher.size());
    referee = new Referee(this, NodeAccess.engine(node).matcher(), NOTICE_SPACE);
  }

  /**
   * Opens a node that suits where the ranks are, and exchanges URLs. Returns the group of all
   * ranks. If it throws, the launcher is still the caller's to abandon.
   */
  static Group join(Launcher launcher, NodeConfig config, Settings settings) throws IOException {
    boolean small = launcher.size() <= settings.get(JobSettings.PRECONNECT);
    Place here = Place.here();
    launcher.put("place", here.encode());
    launcher.fence();
    List<Place> others = neighbours(launcher, small);
    boolean spread =
        !others.stream().allMatch(here::sharesLoopbackWith)
            || (launcher.localSize() == 0 ? !small : launcher.localSize() < launcher.size());
    boolean open = spread && !settings.has(TCP_ADDRESS);
    Node node = Node.open(open ? config.with(TCP_ADDRESS.name(), "0.0.0.0") : config);
    try {
      long rivals = others.stream().filter(here::sharesCoresWith).count();
      if (rivals > Runtime.getRuntime().availableProcessors()) {
        NodeAccess.oversubscribed(node);
      }
      var job = new Job(launcher, node);
      Group everyone = job.everyone();
      job.exchangeUrls(small && launcher.size() > 1);
      return everyone;
    } catch (IOException | RuntimeException e) {
      node.close();
      throw e;
    }
  }

  /** The places of all ranks; in a large job, of those that are likely to be on this host. */
  private static List<Place> neighbours(Launcher launcher, boolean small) throws IOException {
    int reach = small ? launcher.size() : Math.max(1, launcher.localSize());
    int end = Math.min(launcher.size(), launcher.rank() + reach);
    var places = new ArrayList<Place>();
    for (int other = Math.max(0, launcher.rank() - reach + 1); other < end; other++) {
      places.add(Place.parse(launcher.get(other, "place")));
    }
    return places;
  }

  private Group everyone() {
    int[] spaces = new int[gates.length()];
    Arrays.fill(spaces, FIRST_WORLD_SPACE);
    Group group = group(rank, IntStream.range(0, gates.length()).toArray(), spaces);
    referee.addDemand(Long.MAX_VALUE);
    referee.start();
    return group;
  }

  private void exchangeUrls(boolean preconnect) throws IOException {
    // In a large job the URL is no wider, but the drivers still get connections ready.
    NodeUrl mine = gates.length() > 1 ? NodeAccess.wideUrl(node, rank, gates.length()) : node.url();
    launcher.put("url", mine.encode());
    launcher.fence();
    if (preconnect) {
      var urls = new ArrayList<NodeUrl>();
      for (int other = 0; other < gates.length(); other++) {
        urls.add(NodeUrl.parse(launcher.get(other, "url")));
        gates.set(other, node.gate(urls.getLast()));
      }
      NodeAccess.preconnect(node, rank, urls);
      launcher.fence();
    }
  }

  /** The same gate each time, so that a rank which has gone is never dialled anew. */
  Gate gate(int jobRank) {
    Gate gate = gates.get(jobRank);
    return gate != null ? gate : lookUp(jobRank);
  }

  GateCore core(int jobRank) {
    return NodeAccess.core(gate(jobRank));
  }

  private Gate lookUp(int jobRank) {
    synchronized (launcher) {
      Gate gate = gates.get(jobRank);
      if (gate == null) {
        gate = node.gate(jobRank == rank ? node.url() : urlOf(jobRank));
        gates.set(jobRank, gate);
      }
      return gate;
    }
  }

  private NodeUrl urlOf(int jobRank) {
    if (closed.get()) {
      throw new IllegalStateException("the world is closed");
    }
    try {
      return NodeUrl.parse(launcher.get(jobRank, "url"));
    } catch (IOException e) {
      throw new IllegalStateException("cannot find rank " + jobRank + ": " + e.getMessage(), e);
    }
  }

  /** A tag space for a new world. None is used twice, so no late message can stray into one. */
  int newSpace() {
    int space = lastSpace.updateAndGet(last -> Math.min(last + 1, Frame.FIRST_SERVICE_SPACE));
    if (space == Frame.FIRST_SERVICE_SPACE) {
      throw new IllegalStateException(
          "this rank has called split %d times, which is the limit; keep worlds and use them again"
              .formatted(Frame.FIRST_SERVICE_SPACE - 1 - FIRST_WORLD_SPACE));
    }
    return space;
  }

  Group group(int member, int[] jobRanks, int[] spaces) {
    var group = new Group(this, member, jobRanks, spaces);
    loop.execute(() -> referee.add(group));
    return group;
  }

  void close() {
    if (!closed.getAndSet(true)) {
      // First of all, so that the launcher can tell this rank from those that fail because it left.
      synchronized (launcher) {
        launcher.close();
      }
      if (NodeAccess.settings(node).get(JobSettings.COUNTERS)) {
        printCounters();
      }
      awaitNotices(CompletableFuture.runAsync(referee::closeAll, loop::submit));
    }
    node.close();
  }

  /** Closing the node fails pending sends, and the others should still hear why a call failed. */
  private void awaitNotices(CompletableFuture<?> posted) {
    if (loop.inLoop() || Schedulers.isInNonBlockingThread()) {
      return;
    }
    long start = System.nanoTime();
    while (!(posted.isDone() && referee.isQuiet())
        && System.nanoTime() - start < LAST_NOTICES.toNanos()) {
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
