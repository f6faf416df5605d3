package io.nm4j.integration.contract;

import io.nm4j.Node;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects the warnings that nm4j logs in this JVM until it is closed. Safe for any thread. */
public final class LogCapture extends Handler implements AutoCloseable {
  private final Logger logger = Logger.getLogger("io.nm4j");
  private final List<LogRecord> records = new CopyOnWriteArrayList<>();

  public LogCapture() {
    logger.addHandler(this);
  }

  /** A node's id, as events and logs give it. */
  public static String id(Node node) {
    return node.toString().split(" ", -1)[1];
  }

  public List<LogRecord> records(Node node) {
    String prefix = "node " + id(node) + ":";
    return records.stream().filter(record -> record.getMessage().startsWith(prefix)).toList();
  }

  public List<String> lines(Node node) {
    return records(node).stream().map(LogRecord::getMessage).toList();
  }

  @Override
  public void publish(LogRecord record) {
    if (record.getLevel().intValue() >= Level.WARNING.intValue()) {
      records.add(record);
    }
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    logger.removeHandler(this);
  }
}
