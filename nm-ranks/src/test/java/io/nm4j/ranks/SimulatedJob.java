package io.nm4j.ranks;

import io.nm4j.Node;
import io.nm4j.ranks.launcher.Launcher;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A job whose ranks are real nodes on a simulated network. One thread. */
final class SimulatedJob {
  final SimulatedNetwork network;
  final List<World> worlds;

  /** Takes what gives each rank its settings. */
  SimulatedJob(SplittableRandom random, int size, Supplier<Map<String, String>> settings) {
    this(random, new int[size], settings);
  }

  /** Takes the host of each rank. */
  SimulatedJob(SplittableRandom random, int[] hosts, Supplier<Map<String, String>> settings) {
    int size = hosts.length;
    network = new SimulatedNetwork(random);
    List<Node> nodes = Stream.generate(settings).limit(size).map(network::open).toList();
    worlds =
        IntStream.range(0, size)
            .mapToObj(
                rank -> new World(Job.on(nodes.get(rank), new KnownUrls(rank, nodes), hosts), true))
            .toList();
  }

  /** Starts to close a world. Outside the loop, closing would wait in real time. */
  static void close(World world) {
    world.job().loop.submit(world::close);
  }

  private record KnownUrls(int rank, List<Node> nodes) implements Launcher {
    @Override
    public int size() {
      return nodes.size();
    }

    @Override
    public int localSize() {
      return size();
    }

    @Override
    public void put(String key, String value) {
      throw new AssertionError("a simulated rank publishes nothing");
    }

    @Override
    public void fence() {
      throw new AssertionError("a simulated rank cannot wait");
    }

    @Override
    public String get(int owner, String key) {
      return nodes.get(owner).url().encode();
    }

    @Override
    public void close() {}
  }
}
