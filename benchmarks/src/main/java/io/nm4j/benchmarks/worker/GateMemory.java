package io.nm4j.benchmarks.worker;

import io.nm4j.Node;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Prints the bytes that one more idle gate keeps on the heap, and then those resident outside it.
 * The arguments are a driver and a number of gates.
 */
public final class GateMemory {
  /** With a pre-touched heap and no JIT compiler, only the gates add to resident memory. */
  public static final List<String> JVM_OPTIONS =
      List.of(
          "-Xint",
          "-Xms256m",
          "-Xmx256m",
          "-XX:+AlwaysPreTouch",
          "-XX:+UseSerialGC",
          "-XX:MarkSweepAlwaysCompactCount=1",
          "-XX:-UseTLAB");

  /** The first gates also load classes and make what all gates share. */
  private static final int FIRST_GATES = 2;

  private static final Duration SETTLE = Duration.ofMillis(200);

  private record Usage(long heap, long resident) {}

  private GateMemory() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    String driver = arguments[0];
    int gates = Integer.parseInt(arguments[1]);
    Node node = Nodes.open(driver);
    var _ = usage();
    Usage before = addGates(node, driver, FIRST_GATES);
    Usage after = addGates(node, driver, gates);
    System.out.println(
        (after.heap - before.heap) / gates + " " + (after.resident - before.resident) / gates);
    System.exit(0);
  }

  private static Usage addGates(Node node, String driver, int gates)
      throws IOException, InterruptedException {
    IdlePeers.start(driver, gates, node.url().encode());
    IdlePeers.accept(node, driver, gates);
    Thread.sleep(SETTLE);
    return usage();
  }

  private static Usage usage() throws IOException {
    var memory = ManagementFactory.getMemoryMXBean();
    memory.gc();
    long heap = memory.getHeapMemoryUsage().getUsed();
    String resident =
        Files.readAllLines(Path.of("/proc/self/smaps_rollup")).stream()
            .filter(line -> line.startsWith("Rss:"))
            .findFirst()
            .orElseThrow();
    return new Usage(heap, 1024 * Long.parseLong(resident.replaceAll("\\D", "")));
  }
}
