package io.nm4j.integration.manual;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.util.JavacTask;
import io.nm4j.integration.jobs.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

/** Compiles every block of Java in the README and under docs. {@link Sample} has the rules. */
class SamplesTest {
  @Test
  void everySampleCompiles() throws IOException {
    var samples = new ArrayList<Sample>();
    try (Stream<Path> docs = Files.walk(Command.ROOT.resolve("docs"))) {
      for (Path page : Stream.concat(Stream.of(Command.ROOT.resolve("README.md")), docs).toList()) {
        if (page.toString().endsWith(".md")) {
          samples.addAll(
              Sample.on(Command.ROOT.relativize(page).toString(), Files.readString(page)));
        }
      }
    }
    assertThat(samples).extracting(Sample::page).contains("README.md", "docs/using/services.md");
    assertThat(errors(samples)).as("errors; Sample.java says what a sample may assume").isEmpty();
  }

  @Test
  void anErrorNamesItsPageAndLine() throws IOException {
    String page =
        """
        # A page

        <!-- given: byte[] bytes; -->
        ```java
        import java.time.Duration;
        gate.send(tag, bytes).block(Duration.ZERO);
        gate.post(tag, bytes);
        ```

        ```java
        void main() {
          Node.open();
        }
        ```
        """;
    assertThat(errors(Sample.on("docs/a-page.md", page)))
        .map(error -> error.lines().findFirst().orElseThrow())
        .containsExactly(
            "docs/a-page.md:7: cannot find symbol", "docs/a-page.md:12: cannot find symbol");
  }

  private static List<String> errors(List<Sample> samples) throws IOException {
    var found = new DiagnosticCollector<JavaFileObject>();
    List<String> options = List.of("-proc:none", "-cp", System.getProperty("java.class.path"));
    var javac = ToolProvider.getSystemJavaCompiler();
    try (var files = javac.getStandardFileManager(found, null, null)) {
      ((JavacTask) javac.getTask(null, files, found, options, null, samples)).analyze();
    }
    return found.getDiagnostics().stream()
        .filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR)
        .map(SamplesTest::describe)
        .toList();
  }

  private static String describe(Diagnostic<? extends JavaFileObject> error) {
    String place = error.getSource() instanceof Sample sample ? sample.page() : "javac";
    return place + ":" + error.getLineNumber() + ": " + error.getMessage(Locale.ROOT);
  }
}
