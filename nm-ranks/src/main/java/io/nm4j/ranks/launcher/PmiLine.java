package io.nm4j.ranks.launcher;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/**
 * One request or reply of PMI-1. Immutable.
 *
 * <pre>cmd=get_result rc=0 msg=success value=aGk</pre>
 *
 * <p>Launchers differ in the order and the number of fields, so fields are read by name. A word
 * with no {@code =} continues the value before it, which is how messages with spaces arrive.
 */
public final class PmiLine {
  /** The most bytes in a line that either side accepts. */
  public static final int LIMIT = 8192;

  private final String text;
  private final Map<String, String> fields = new HashMap<>();

  /** Reads a line that has no line ending. */
  public PmiLine(String text) {
    this.text = text;
    String name = "";
    for (String word : text.strip().split(" +", -1)) {
      int equals = word.indexOf('=');
      if (equals > 0) {
        name = word.substring(0, equals);
        fields.put(name, word.substring(equals + 1));
      } else {
        fields.merge(name, word, (before, next) -> before + " " + next);
      }
    }
  }

  public String command() {
    return fields.getOrDefault("cmd", "");
  }

  /** Whether the result code is zero or absent. */
  boolean succeeded() {
    return fields.getOrDefault("rc", "0").equals("0");
  }

  String message() {
    return fields.getOrDefault("msg", text);
  }

  public String field(String name) throws IOException {
    String value = fields.get(name);
    if (value == null) {
      throw new IOException("the PMI line \"%s\" has no %s".formatted(text, name));
    }
    return value;
  }

  public int number(String name) throws IOException {
    try {
      return Integer.parseInt(field(name));
    } catch (NumberFormatException e) {
      throw new IOException("%s is not a number in the PMI line \"%s\"".formatted(name, text), e);
    }
  }

  @Override
  public String toString() {
    return text;
  }
}
