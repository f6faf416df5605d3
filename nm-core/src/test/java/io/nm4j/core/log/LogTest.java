package io.nm4j.core.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LogTest {
  private final Logger logger = Logger.getLogger("io.nm4j");
  private final List<String> lines = new CopyOnWriteArrayList<>();
  private long now;
  private final Log log = new Log(Level.WARNING, () -> now);

  @BeforeEach
  void capture() {
    Log.reportSuppressed(true);
    logger.setFilter(record -> !lines.add(new SimpleFormatter().formatMessage(record)));
  }

  @AfterEach
  void restore() {
    logger.setFilter(null);
  }

  @Test
  void aBurstIsCutShortAndTheRestIsCounted() {
    for (int i = 1; i <= Log.RECORDS_PER_INTERVAL + 7; i++) {
      log.log("record {}", i);
    }
    Log.warning().log("another kind");
    Log.reportSuppressed(false);
    assertThat(lines).hasSize(Log.RECORDS_PER_INTERVAL + 1).endsWith("another kind");
    now += Log.INTERVAL;
    Log.reportSuppressed(false);
    log.log("later");
    assertThat(lines).endsWith("suppressed 7 more records like this one: record 20", "later");
  }

  @Test
  void anArgumentStaysOneLineOfText() {
    log.log("{} and {}", "a\nb\033[2J {} {0} %n 'q'", null);
    log.log("{}", "x".repeat(100_000));
    assertThat(lines.getFirst()).isEqualTo("a\\u000ab\\u001b[2J {} {0} %n 'q' and null");
    assertThat(lines.getLast()).hasSize(LogLine.MAX_LENGTH).endsWith("x...");
  }

  @Test
  void aLoggerThatThrowsIsReplacedByStandardError() {
    logger.setFilter(
        _ -> {
          throw new OutOfMemoryError("thrown by the test");
        });
    PrintStream original = System.err;
    var captured = new ByteArrayOutputStream();
    System.setErr(new PrintStream(captured, true, UTF_8));
    try {
      log.log("still {}", "seen");
    } finally {
      System.setErr(original);
    }
    assertThat(captured.toString(UTF_8)).contains("io.nm4j WARNING: still seen");
  }
}
