package io.nm4j.cli.report;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a command's {@code --json} output, in order. A value is text, a number, a flag, an
 * enum, null, more fields, or a map or list of those. For one thread.
 */
public final class OutputFields {
  private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

  public OutputFields with(String name, @Nullable Object value) {
    fields.put(name, value);
    return this;
  }

  /** Adds a number with the digits that a format such as {@code %.1f} gives it. */
  public OutputFields withNumber(String name, String format, double value) {
    return with(name, JsonParser.parseString(String.format(Locale.ROOT, format, value)));
  }

  public OutputFields withAll(OutputFields other) {
    fields.putAll(other.fields);
    return this;
  }

  /** One line of ASCII, so that it reads the same in any encoding. Text output never loads Gson. */
  public String toJson() {
    JsonSerializer<OutputFields> nested = (value, _, context) -> context.serialize(value.fields);
    JsonSerializer<Enum<?>> kebabCase =
        (value, _, _) -> new JsonPrimitive(value.name().toLowerCase(Locale.ROOT).replace('_', '-'));
    String json =
        new GsonBuilder()
            .serializeNulls()
            .disableHtmlEscaping()
            .registerTypeAdapter(OutputFields.class, nested)
            .registerTypeHierarchyAdapter(Enum.class, kebabCase)
            .create()
            .toJson(fields);
    return json.chars()
        .mapToObj(c -> c > '~' ? "\\u%04x".formatted(c) : Character.toString(c))
        .collect(Collectors.joining());
  }
}
