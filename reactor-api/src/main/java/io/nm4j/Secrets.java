package io.nm4j;

import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The secrets of a node's fixed addresses. Safe for any thread. */
final class Secrets {
  static final Setting<String> SECRET =
      Setting.text(
          "secret",
          "",
          "What a caller of nm4j://host:port and the node there must both have. Make it long and random.");
  static final Setting<String> FILE =
      Setting.text(
          "secret.file",
          "",
          "A file with a secret on each line, which is read again for each look-up. Any admits a caller.");

  private static final Log CANNOT_RELOAD = Log.warning();

  private final String fixed;
  private final String file;
  private volatile List<String> lastGood;

  /** Throws {@link IllegalArgumentException} if the file cannot be used. */
  Secrets(Settings settings) {
    fixed = settings.get(SECRET);
    file = settings.get(FILE);
    lastGood = file.isEmpty() ? List.of(fixed) : read();
  }

  boolean isNone() {
    return fixed.isEmpty() && file.isEmpty();
  }

  private boolean mayChange() {
    return !file.isEmpty();
  }

  /** Passes on the {@link #current} secrets in the engine, which reads no file itself. */
  void fetch(DriverHost host, Consumer<List<String>> then) {
    if (mayChange()) {
      host.offload(this::current, () -> then.accept(lastGood));
    } else {
      then.accept(lastGood);
    }
  }

  /** Never empty; without secrets it holds the empty text. Blocks if they {@link #mayChange}. */
  List<String> current() {
    try {
      if (mayChange()) {
        lastGood = read();
      }
    } catch (IllegalArgumentException e) {
      CANNOT_RELOAD.log("keeping the earlier secrets: {}", e.getMessage());
    }
    return lastGood;
  }

  private List<String> read() {
    try {
      List<String> lines =
          Files.readString(Path.of(file))
              .replace("\uFEFF", "")
              .lines()
              .map(String::strip)
              .filter(line -> !line.isEmpty())
              .toList();
      if (lines.isEmpty()) {
        throw unusable("holds no secret", null);
      }
      return Stream.concat(Stream.of(fixed).filter(it -> !it.isEmpty()), lines.stream())
          .distinct()
          .toList();
    } catch (CharacterCodingException e) {
      throw unusable("is not UTF-8", e);
    } catch (IOException e) {
      throw unusable("cannot be read: " + e, e);
    }
  }

  private IllegalArgumentException unusable(String problem, @Nullable Exception cause) {
    return new IllegalArgumentException(
        "secret.file is \"%s\", which %s".formatted(file, problem), cause);
  }
}
