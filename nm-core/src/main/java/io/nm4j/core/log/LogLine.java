package io.nm4j.core.log;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Makes the text of a record: one line of bounded length, with no control characters. */
final class LogLine {
  static final int MAX_LENGTH = 4096;

  private LogLine() {}

  /** Replaces each {@code {}} of the template, and none of an argument, with the next argument. */
  static String format(String template, @Nullable Object... arguments) {
    StringBuilder line = new StringBuilder();
    int from = 0;
    for (Object argument : arguments) {
      int at = template.indexOf("{}", from);
      if (at < 0) {
        break;
      }
      append(line, template.substring(from, at));
      append(line, text(argument));
      from = at + 2;
    }
    append(line, template.substring(from));
    if (line.length() > MAX_LENGTH) {
      line.setLength(MAX_LENGTH - 3);
      line.append("...");
    }
    return line.toString();
  }

  private static String text(@Nullable Object argument) {
    if (argument == null) {
      return "null";
    }
    try {
      return String.valueOf(argument.toString());
    } catch (RuntimeException brokenToString) {
      return argument.getClass().getName();
    }
  }

  private static void append(StringBuilder line, String text) {
    for (int i = 0; i < text.length() && line.length() <= MAX_LENGTH; i++) {
      char next = text.charAt(i);
      switch (Character.getType(next)) {
        // FORMAT holds the characters that reverse the direction of text.
        case Character.CONTROL,
            Character.FORMAT,
            Character.LINE_SEPARATOR,
            Character.PARAGRAPH_SEPARATOR ->
            line.append('\\').append('u').append(HexFormat.of().toHexDigits(next));
        default -> line.append(next);
      }
    }
  }
}
