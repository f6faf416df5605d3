package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExamplesTest {
  private static final List<String> WORDS =
      List.of(
          "the", "The", "ÉTÉ", "été", "𐐀𐐁𐐂", "语言", "слово", "ΟΔΟΣ", "b", "a", "x", "İz", "q");
  private static final List<String> GAPS = List.of(" ", "’", "42", "😀", "—", "_", "\t", "。");

  @TempDir static Path classes;
  @TempDir Path directory;

  @BeforeAll
  static void compile() throws IOException {
    var arguments = new ArrayList<>(List.of("-d", classes.toString(), "-proc:none"));
    try (Stream<Path> files = Files.list(Tool.ROOT.resolve("examples"))) {
      files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
    }
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, arguments.toArray(String[]::new)))
        .isZero();
  }

  @Test
  @Tag("full")
  void wordCountIsRightForOneHugeLineInManyScripts() throws Exception {
    String text = "\uFEFF" + text(150_000) + ("long".repeat(20_000) + " ").repeat(2) + "the";
    Path file = Files.writeString(directory.resolve("text"), text);
    assertThat(run("-n", "4", "WordCount", file.toString())).isEqualTo(topTen(text, 1));
  }

  @Test
  @Tag("full")
  void wordCountTakesACombiningAccentForTheComposedLetter() throws Exception {
    // Seven characters each, so that some read ends between a letter and its accent.
    String text = "cafe\u0301  ".repeat(40_000) + "Caf\u00e9 cafe \u0301 हिन्दी";
    Path file = Files.writeString(directory.resolve("text"), text);
    assertThat(run("-n", "2", "WordCount", file.toString()))
        .isEqualTo("40001 caf\u00e9\n1 cafe\n1 हिन्दी\n");
  }

  @Test
  @Tag("full")
  void trainingLosesARankAndFinishes() throws Exception {
    try (var job =
        Tool.start(
            directory, "run", "-cp", classes.toString(), "-n", "3", "--keep-going", "Training")) {
      assertThat(job.expectStatus(0).out())
          .isEqualTo("2 of 3 ranks finished with the weights 2.00 -3.00 0.50 1.00\n");
      assertThat(job.err()).contains("nm4j: rank 2 exited with status 1");
    }
  }

  @Test
  @Tag("full")
  void wordCountJoinsAWordAcrossReadsAndBreaksTiesByWord() throws Exception {
    String huge = "𐐨".repeat(70_001);
    Path file = Files.writeString(directory.resolve("text"), "b\r\n" + huge + ",a " + huge);
    assertThat(run("-n", "2", "WordCount", file.toString()))
        .isEqualTo("2 " + huge + "\n1 a\n1 b\n");
  }

  @Test
  @Tag("full")
  void wordCountTakes200MegabytesInSmallHeaps() throws Exception {
    String block = text(150_000);
    Path file = directory.resolve("text");
    int copies = 0;
    try (Writer out = Files.newBufferedWriter(file)) {
      for (; Files.size(file) < 200_000_000; copies++) {
        out.write(block);
      }
    }
    assertThat(run("-n", "4", "-Xmx48m", "WordCount", file.toString()))
        .isEqualTo(topTen(block, copies));
  }

  @Test
  @Tag("full")
  void integerSortVerifiesOnAnOddNumberOfRanks() throws Exception {
    integerSortPassesThePublishedVerification("S", "3");
  }

  @ParameterizedTest
  @Tag("full")
  @CsvSource({"S,1", "S,2", "S,4", "W,1", "W,2", "W,4"})
  void integerSortPassesThePublishedVerification(String problem, String ranks) throws Exception {
    assertThat(run("-n", ranks, "IntegerSort", problem))
        .contains("50 of 50; keys out of place: 0", "Verification = SUCCESSFUL");
  }

  @Test
  @Tag("full")
  void jacobiConvergesToTheSameAnswerOnAnyNumberOfRanks() throws Exception {
    assertThat(run("-n", "3", "Jacobi", "16"))
        .matches("16 x 16 points: \\d+ sweeps, largest error \\d\\.\\d+e-(08|09|1\\d)\n")
        .isEqualTo(run("-n", "1", "Jacobi", "16"));
  }

  @Test
  void theEmbeddingExampleNeedsNoWorld() throws Exception {
    assertThat(run("Embed").lines().map(line -> line.split(" ", 2)[0]))
        .containsExactly("one", "two", "three");
  }

  @Test
  @Tag("full")
  void keyValueFindsWhatRankZeroStored() throws Exception {
    assertThat(run("-n", "3", "KeyValue").lines())
        .containsExactlyInAnyOrder(
            "rank 1: 111 -> 12321",
            "rank 1: 1001 -> absent",
            "rank 2: 222 -> 49284",
            "rank 2: 1001 -> absent");
  }

  private String run(String... arguments) throws Exception {
    var all = new ArrayList<>(List.of("run", "-cp", classes.toString()));
    all.addAll(List.of(arguments));
    try (var job = Tool.start(directory, all.toArray(String[]::new))) {
      assertThat(job.expectStatus(0).err()).isEmpty();
      return job.out();
    }
  }

  private static String text(int words) {
    var random = new Random(1);
    var text = new StringBuilder();
    for (int i = 0; i < words; i++) {
      text.append(WORDS.get(random.nextInt(WORDS.size())));
      text.append(GAPS.get(random.nextInt(GAPS.size())));
    }
    return text.toString();
  }

  private static String topTen(String text, long copies) {
    Map<String, Long> counts = new TreeMap<>();
    Pattern.compile("\\p{L}+")
        .matcher(text)
        .results()
        .forEach(word -> counts.merge(word.group().toLowerCase(Locale.ROOT), copies, Long::sum));
    var lines = new StringBuilder();
    counts.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(10)
        .forEach(count -> lines.append(count.getValue() + " " + count.getKey() + "\n"));
    return lines.toString();
  }
}
