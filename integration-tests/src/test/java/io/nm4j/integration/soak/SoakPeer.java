package io.nm4j.integration.soak;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * One process of a {@link Soak}. It prints its URL, then obeys a command on each line of its input
 * and answers with a line. At the first fault it prints what it knows, and exits with 1.
 */
final class SoakPeer {
  private static final int LANES = 3;
  private static final long HELLO = -1;
  private static final int MOST_DIALS = 3;

  /**
   * Waits are counted in naps and not timed, so that stopping the whole test costs them nothing.
   */
  private static final int MOST_NAPS = 12_000;

  private static final long NAP = 10_000_000;

  private final Node node;
  private final int name;
  private final Map<Integer, Gate> gates = new ConcurrentHashMap<>();
  private final Set<Integer> doomed = ConcurrentHashMap.newKeySet();
  private final List<Lane> lanes = new ArrayList<>();
  private final Receiver.Totals totals = new Receiver.Totals();

  private record Lane(int peer, Sender sender, Receiver receiver, List<Thread> threads) {
    boolean hasEnded() {
      return threads.stream().noneMatch(Thread::isAlive);
    }
  }

  private SoakPeer(Node node, int name) {
    this.node = node;
    this.name = name;
    node.receive(HELLO, view -> Map.entry(view.getInt(0), view.source()))
        .subscribe(hello -> gates.put(hello.getKey(), hello.getValue()), SoakPeer::fail);
  }

  public static void main(String[] arguments) throws IOException {
    Thread.setDefaultUncaughtExceptionHandler((_, thrown) -> fail(thrown));
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    // Started now, or its thread might first be counted in a late round.
    Mono.just(1).subscribeOn(Schedulers.single()).block();
    Node node = Node.open();
    SoakPeer peer = new SoakPeer(node, Integer.parseInt(arguments[0]));
    System.out.println(node.url().encode());
    for (String line; (line = input.readLine()) != null; ) {
      System.out.println(peer.obey(line.split(" ", -1)));
    }
    // The soak itself has gone, so nobody else would end this process.
    Runtime.getRuntime().halt(1);
  }

  static void fail(Throwable fault) {
    fault.printStackTrace();
    Runtime.getRuntime().halt(1);
  }

  private String obey(String[] words) throws IOException {
    switch (words[0]) {
      case "dial" -> dial(Integer.parseInt(words[1]), NodeUrl.parse(words[2]));
      case "start" -> start(Long.parseLong(words[1]), Long.parseLong(words[2]));
      case "advance" -> awaitProgress();
      case "doom" -> doomed.add(Integer.parseInt(words[1]));
      case "mourn" -> awaitLoss();
      case "finish" -> lanes.forEach(lane -> lane.sender.finish());
      case "rest" -> awaitRest();
      case "measure" -> {
        return Sample.take(totals).encode();
      }
      case "close" -> node.close();
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "done";
  }

  /** A dial has a deadline, which passes if the whole test is stopped meanwhile. */
  private void dial(int peer, NodeUrl url) {
    byte[] hello = ByteBuffer.allocate(Integer.BYTES).order(LITTLE_ENDIAN).putInt(name).array();
    Mono.fromSupplier(() -> node.gate(url))
        .flatMap(gate -> gate.send(HELLO, hello).thenReturn(gate))
        .retry(MOST_DIALS - 1)
        .subscribe(gate -> gates.put(peer, gate), SoakPeer::fail);
    await("a dial", () -> gates.containsKey(peer));
  }

  /** Each round has new tags, so that state which is kept for a tag shows as growth. */
  private void start(long round, long seed) {
    await("both peers", () -> gates.size() == 2);
    gates.forEach(
        (peer, gate) -> {
          for (int lane = 0; lane < LANES; lane++) {
            long tag = round << 32 | (long) (name + peer) << 8 | lane;
            Sender sender = new Sender(node, gate, tag, new Plan(seed ^ tag ^ (long) name << 56));
            // A node's receive would not end with the peer, so only those that last use one.
            boolean anyGate = lane == 0 && Math.max(name, peer) < Soak.RESIDENTS;
            Receiver receiver =
                new Receiver(
                    node,
                    anyGate ? node : gate,
                    tag,
                    new Plan(seed ^ tag ^ (long) peer << 56),
                    totals);
            lanes.add(
                new Lane(
                    peer,
                    sender,
                    receiver,
                    List.of(
                        spawn(peer, sender, sender::run), spawn(peer, receiver, receiver::run))));
          }
        });
  }

  private Thread spawn(int peer, Object end, Runnable work) {
    return Thread.ofPlatform()
        .start(
            () -> {
              try {
                work.run();
              } catch (RuntimeException | Error e) {
                if (!(e instanceof PeerLostException && doomed.contains(peer))) {
                  fail(
                      new AssertionError(
                          "%s failed, between peers %d (here) and %d".formatted(end, name, peer),
                          e));
                }
              }
            });
  }

  private void awaitProgress() {
    Map<Receiver, Long> before = new HashMap<>();
    lanes.forEach(lane -> before.put(lane.receiver, lane.receiver.position()));
    await(
        "progress on every lane",
        () -> before.entrySet().stream().allMatch(was -> was.getKey().position() > was.getValue()));
  }

  private void awaitLoss() {
    await(
        "every operation with the dead peer to fail",
        () -> lanes.stream().allMatch(lane -> !doomed.contains(lane.peer) || lane.hasEnded()));
    lanes.removeIf(Lane::hasEnded);
    doomed.forEach(peer -> gates.remove(peer).close());
    doomed.clear();
  }

  /** With no more traffic to push it along, all that was sent must arrive, and nothing else. */
  private void awaitRest() {
    await("the last message of every lane", () -> lanes.stream().allMatch(Lane::hasEnded));
    lanes.clear();
    await(
        "one gate, no buffer and no waiting message",
        () -> {
          Map<String, Long> counters = node.counters();
          return counters.get("gates") == 1
              && counters.get("buffers.bytes") == 0
              && counters.get("messages.waiting") == 0;
        });
  }

  private void await(String what, BooleanSupplier condition) {
    for (int naps = 0; !condition.getAsBoolean(); naps++) {
      if (naps == MOST_NAPS) {
        StringBuilder state = new StringBuilder("peer " + name + " waited in vain for " + what);
        lanes.forEach(
            lane ->
                state.append(
                    "%n  with %d: %s; %s".formatted(lane.peer, lane.sender, lane.receiver)));
        gates.forEach(
            (peer, gate) -> state.append("%n  gate %d: %s".formatted(peer, gate.counters())));
        throw new AssertionError(state + "\n  node: " + node.counters());
      }
      try {
        Thread.sleep(Duration.ofNanos(NAP));
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }
  }
}
