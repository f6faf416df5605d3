package io.nm4j.benchmarks.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.ranks.World;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An nm4j node with a gate to the other worker, and the workloads that run on it. Its own round
 * trips use {@code block()}. One thread at a time.
 */
final class Nm4jEndpoint implements RoundTripEndpoint {
  private static final long PING = 1;
  private static final long URL = 2;

  /** A packed, an eager and a rendezvous message, and one of many chunks. */
  private static final List<Integer> MIXED_SIZES = List.of(8, 4 << 10, 32 << 10, 1 << 20);

  private static final int MIXED_BYTES = 1 << 20;

  private final boolean leads;
  private final String driver;
  private final int idleGates;
  private final @Nullable World world;
  private final Node node;
  private @Nullable Gate gate;
  private byte[] payload = {};

  Nm4jEndpoint(boolean leads, String driver, int idleGates, @Nullable World world) {
    this.leads = leads;
    this.driver = driver;
    this.idleGates = idleGates;
    this.world = world;
    node = world != null ? world.node() : Nodes.open(driver);
  }

  @Override
  public String address() {
    return node.url().encode();
  }

  @Override
  public void connect(String address) throws IOException {
    gate = Nodes.connect(node, address, driver);
    if (idleGates > 0) {
      if (leads) {
        IdlePeers.start(driver, idleGates, address(), address);
      }
      IdlePeers.accept(node, driver, idleGates);
    }
  }

  Gate gate() {
    return Objects.requireNonNull(gate);
  }

  /** The first word names a workload, and some take a second. */
  BenchmarkPeer workload(List<String> words) {
    String name = words.getFirst();
    return switch (name) {
      case Worker.MIXED -> mixed();
      case "load" -> new SteadyLoad(leads, this, Integer.parseInt(words.get(1)));
      case "reactive-load" -> new ReactiveLoad(leads, this, Integer.parseInt(words.get(1)));
      case "idle" -> new AfterIdle(leads, this, Duration.parse(words.get(1)));
      case "ring" -> streamWithRing(words.get(1));
      case "barrier", "allreduce" ->
          new Collective(Objects.requireNonNull(world), name.equals("allreduce"));
      case "collective" -> collective(words.get(1));
      case "garbage" -> collective(words.get(1)).garbage();
      case "urgent" -> collective(words.get(1)).urgentRoundTrips();
      default -> new Nm4jWorkload(name, node, gate(), leads);
    };
  }

  private SegmentCollective collective(String name) {
    return new SegmentCollective(Objects.requireNonNull(world), name);
  }

  /** Every kind of call, so that the JIT compiler cannot specialise the library for one. */
  private BenchmarkPeer mixed() {
    var names = new ArrayList<String>();
    // The compilers of more JVMs would need minutes for all of these on two cores.
    if (world == null || world.size() == 2) {
      names.addAll(Nm4jWorkload.NAMES);
    }
    if (world != null) {
      names.addAll(List.of("barrier", "allreduce"));
    }
    if (world != null && world.size() == 2) {
      SegmentCollective.NAMES.forEach(name -> names.add("collective " + name));
    }
    List<BenchmarkPeer> all =
        names.stream().map(name -> workload(List.of(name.split(" ")))).toList();
    List<Integer> sizes = world == null || world.size() == 2 ? MIXED_SIZES : List.of(Long.BYTES);
    return (_, count) -> {
      for (BenchmarkPeer workload : all) {
        for (int size : sizes) {
          var _ = workload.runRound(size, Math.clamp(MIXED_BYTES / size, 2, count));
        }
      }
      return 0;
    };
  }

  /**
   * Another pair of nodes in the same JVMs, so that every ring size runs the same compiled code.
   */
  private BenchmarkPeer streamWithRing(String size) {
    Node other = Node.open(NodeConfig.defaults().with("shm.ring", size));
    gate().send(URL, other.url().encode().getBytes(UTF_8)).block();
    String url = new String(Objects.requireNonNull(gate().receiveOne(URL).block()).bytes(), UTF_8);
    return new Nm4jWorkload("stream-segment", other, Nodes.connect(other, url, driver), leads);
  }

  @Override
  public void roundTrip(int size) {
    Gate peer = gate();
    if (payload.length != size) {
      payload = new byte[size];
    }
    if (!leads) {
      peer.receiveOne(PING).block();
    }
    peer.send(PING, payload).block();
    if (leads) {
      peer.receiveOne(PING).block();
    }
  }
}
