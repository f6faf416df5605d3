package io.nm4j.integration.compatibility;

import java.time.Duration;

/** A rank that ends in the way that its argument names, for the exit statuses of the tool. */
public final class RankProgram {
  private static final Duration LONGEST_LIFE = Duration.ofMinutes(2);

  private RankProgram() {}

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "exit" -> System.exit(Integer.parseInt(arguments[1]));
      case "wait" -> Thread.sleep(LONGEST_LIFE);
      case "signal-launcher" -> {
        long launcher = ProcessHandle.current().parent().orElseThrow().pid();
        new ProcessBuilder("sh", "-c", "kill -s \"$0\" \"$1\"", arguments[1], "" + launcher)
            .start();
        Thread.sleep(LONGEST_LIFE);
      }
      case "print" -> {
        for (int i = 0; i < 10_000_000; i++) {
          System.out.println(i);
        }
      }
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }
}
