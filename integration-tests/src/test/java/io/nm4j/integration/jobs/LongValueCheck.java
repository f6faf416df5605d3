package io.nm4j.integration.jobs;

import io.nm4j.NodeConfig;
import io.nm4j.ranks.launcher.Launcher;
import io.nm4j.ranks.launcher.Launchers;
import java.io.IOException;
import java.time.Duration;

/** Each rank reads another's value, which is as long as the URL of a rank with many ports. */
final class LongValueCheck {
  private LongValueCheck() {}

  public static void main(String[] arguments) throws IOException {
    try (Launcher launcher =
        Launchers.connect(System.getenv(), Duration.ofMinutes(1), NodeConfig.defaults())) {
      launcher.put("url", valueOf(launcher.rank()));
      launcher.fence();
      int next = (launcher.rank() + 1) % launcher.size();
      System.out.println(launcher.get(next, "url").equals(valueOf(next)) ? "whole" : "changed");
      launcher.fence();
    }
  }

  private static String valueOf(int rank) {
    return ("rank" + rank).repeat(2_000);
  }
}
