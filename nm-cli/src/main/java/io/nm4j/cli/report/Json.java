package io.nm4j.cli.report;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A JSON object that is built up and then printed, on one line of ASCII. For one thread. A value is
 * text, a whole number, a flag, an enum, null, another object, or a map or collection of those.
 */
public final class Json {
  private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

  public Json with(String name, @Nullable Object value) {
    fields.put(name, value);
    return this;
  }

  public Json withAll(Json other) {
    fields.putAll(other.fields);
    return this;
  }

  @Override
  public String toString() {
    return write(fields);
  }

  private static String write(@Nullable Object value) {
    return switch (value) {
      case null -> "null";
      case Json _, Integer _, Long _, Boolean _ -> value.toString();
      case Enum<?> name -> quote(name.name().toLowerCase(Locale.ROOT).replace('_', '-'));
      case Collection<?> list ->
          list.stream().map(Json::write).collect(Collectors.joining(",", "[", "]"));
      case Map<?, ?> map ->
          map.entrySet().stream()
              .map(field -> write(field.getKey()) + ":" + write(field.getValue()))
              .collect(Collectors.joining(",", "{", "}"));
      default -> quote(value.toString());
    };
  }

  private static String quote(String text) {
    var out = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '"' || c == '\\') {
        out.append('\\').append(c);
      } else if (c < ' ' || c > '~') {
        out.append("\\u%04x".formatted((int) c));
      } else {
        out.append(c);
      }
    }
    return out.append('"').toString();
  }
}
