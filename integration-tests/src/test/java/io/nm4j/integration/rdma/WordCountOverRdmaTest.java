package io.nm4j.integration.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.cli.Main;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** {@code nm4j run} with four ranks, which vector connect joins with no datagram. */
@EnabledOnOs(OS.LINUX)
class WordCountOverRdmaTest {
  private static final int RANKS = 4;

  @TempDir Path directory;

  @Test
  void onTheSoftwareHca() throws Exception {
    countOn("soft", "10s");
  }

  @Test
  @Tag("guest")
  void onSoftRoce() throws Exception {
    // Four JVMs load their classes at once under emulation.
    countOn("rxe0", "60s");
  }

  private void countOn(String device, String timeout) throws Exception {
    List<String> words = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    for (char letter = 'a'; letter <= 'z'; letter++) {
      int times = 50 * ('z' - letter + 1);
      words.addAll(Collections.nCopies(times, "word" + letter));
      expected.add(times + " word" + letter);
    }
    Collections.shuffle(words, new Random(1));
    Path text = Files.write(directory.resolve("text.txt"), words);
    List<String> command = Guest.java(List.of(), Main.class);
    command.addAll(List.of("run", "-n", "" + RANKS, "--driver", "ibverbs", "--device", device));
    command.addAll(List.of("--counters", "-Dnm4j.peer.timeout=" + timeout));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "../examples/WordCount.java", "" + text));

    List<String> output = Guest.run(command).lines().toList();

    assertThat(output)
        .filteredOn(line -> line.matches("\\d+ word."))
        .isEqualTo(expected.subList(0, 10));
    assertThat(output)
        .filteredOn(line -> line.matches(".*ibverbs.datagrams.sent\\W+0\\b.*"))
        .hasSize(RANKS);
    assertThat(output)
        .filteredOn(line -> line.matches(".*ibverbs.receives\\W+[1-9].*"))
        .hasSize(RANKS);
  }
}
