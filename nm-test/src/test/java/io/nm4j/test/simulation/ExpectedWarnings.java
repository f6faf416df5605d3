package io.nm4j.test.simulation;

import java.util.logging.Handler;
import java.util.logging.Logger;
import java.util.regex.Pattern;

/** Keeps the thousands of losses that simulations and fuzzers cause off the console. */
public final class ExpectedWarnings {
  private static final Pattern EVENT =
      Pattern.compile(
          "node \\w+: (lost|refused|fallback|rail \\w+): |RDMA port \\S+ (went down|is active)");

  private ExpectedWarnings() {}

  /** Lasts as long as the JVM. A handler that a test adds still gets every record. */
  public static void hide() {
    for (Handler console : Logger.getLogger("").getHandlers()) {
      console.setFilter(record -> !EVENT.matcher(String.valueOf(record.getMessage())).find());
    }
  }
}
