package io.nm4j.integration.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.ranks.Op;
import io.nm4j.ranks.World;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** One program for every launcher. With an argument, the last rank fails in that way. */
final class LauncherCheck {
  private LauncherCheck() {}

  public static void main(String[] arguments) throws InterruptedException {
    List<String> faults = List.of(arguments);
    if (faults.contains("late") && "1".equals(System.getenv("PMIX_RANK"))) {
      Thread.sleep(Duration.ofMinutes(2));
    }
    try (World world = World.join()) {
      if (faults.contains("exit") && world.rank() == world.size() - 1) {
        System.exit(3);
      }
      long[] values = new long[100_000];
      Arrays.fill(values, world.rank() + 1);
      long sum = world.allReduce(values, Op.SUM).block()[values.length - 1];
      // The reduction crosses hosts only between their leaders, and this uses every gate.
      world.allGather(new byte[1]).block();
      String next = world.gate((world.rank() + 1) % world.size()).driver();
      List<byte[]> drivers = world.gather(next.getBytes(UTF_8), 0).block();
      if (world.rank() == 0) {
        System.out.println(
            "sum " + sum + " over " + drivers.stream().map(d -> new String(d, UTF_8)).toList());
      }
    }
  }
}
