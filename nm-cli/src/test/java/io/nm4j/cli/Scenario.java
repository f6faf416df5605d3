package io.nm4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.ranks.Op;
import io.nm4j.ranks.World;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** The program that the launcher's tests run. Its argument says how it behaves. */
final class Scenario {
  private static final int RANK = Integer.parseInt(System.getenv().getOrDefault("PMI_RANK", "0"));

  private Scenario() {}

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "chatter" -> chatter();
      case "exit-before-joining" -> failAs(1, () -> {});
      case "exit-in-barrier" -> exitInBarrier(false);
      case "exit-with-hook" -> exitInBarrier(true);
      case "quit-before-joining" -> joinUnless(1);
      case "never-join" -> {
        joinUnless(1);
        stay();
      }
      case "die" -> die();
      case "stay" -> {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook " + RANK)));
        stay();
      }
      case "flood" -> {
        System.out.print("line\n".repeat(1 << 20));
        stay();
      }
      case "heap" -> {
        World.join().close();
        System.out.println(Runtime.getRuntime().maxMemory());
      }
      case "join" -> joinUnless(-1);
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  /** Writes every line in many pieces, and the last with no end. */
  private static void chatter() throws Exception {
    String input = new String(System.in.readAllBytes(), UTF_8);
    try (World world = World.join()) {
      world.barrier().block();
      for (int line = 0; line < 50; line++) {
        for (int piece = 0; piece < 40; piece++) {
          System.out.print(Integer.toString(RANK).repeat(line == 7 ? 3000 : 1));
          System.out.flush();
        }
        System.out.println();
      }
    }
    System.err.print(
        "read '"
            + input
            + "' with "
            + System.getProperty("colour")
            + " and "
            + System.getenv("NM4J_SPIN"));
  }

  private static void failAs(int rank, Runnable first) {
    if (RANK == rank) {
      first.run();
      System.out.print("last words");
      System.out.flush();
      System.exit(3);
    }
    joinUnless(rank);
  }

  private static void exitInBarrier(boolean hook) {
    World world = World.join();
    world.barrier().block();
    if (RANK != 1) {
      world.barrier().then(world.barrier()).block();
      return;
    }
    // The hook lingers, so that the ranks which its close makes fail are the first to exit.
    Runnable close =
        () -> {
          world.close();
          LockSupport.parkNanos(Duration.ofMillis(700).toNanos());
        };
    failAs(
        1,
        () -> {
          if (hook) {
            Runtime.getRuntime().addShutdownHook(new Thread(close));
          }
          var _ = world.barrier().toFuture();
        });
  }

  /** Status 0 keeps the launcher from ending the others, so they must find out for themselves. */
  private static void die() {
    try (World world = World.join()) {
      world.allReduce(new int[1], Op.SUM).block();
      if (RANK == 3) {
        world.gate(1).receiveOne(0).then(world.gate(2).receiveOne(0)).block();
        world.gate(0).receiveOne(0).block();
        Runtime.getRuntime().halt(0);
      }
      var pending = world.allReduce(new int[1], Op.SUM).toFuture();
      world.gate(3).send(0, new byte[0]).block();
      System.out.println(pending.handle((_, error) -> error).join());
    }
  }

  private static void joinUnless(int rank) {
    if (RANK != rank) {
      try (World world = World.join()) {
        world.barrier().block();
        System.out.println(world);
      }
    }
  }

  private static void stay() throws InterruptedException {
    System.out.println("pid " + ProcessHandle.current().pid());
    Thread.sleep(Duration.ofMinutes(3));
  }
}
