package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Test;

class HelpTest {
  @Test
  void everyCommandHasAnExampleOfItself() {
    Set<String> commands = Main.tool().getSubcommands().keySet();
    assertThat(commands).contains("run", "exec", "bench", "classpath", "doctor", "ping", "stat");
    for (String command : commands) {
      assertThat(Call.of(command, "--help").expect(0).out())
          .containsPattern("(?s)\nExamples?:\n.*nm4j " + command + "\\b");
    }
    assertThat(Call.of("--help").expect(0).out()).containsPattern("\nExamples?:\n +nm4j ");
  }

  @Test
  void aMisplacedUrlOrSecretIsNotRepeated() {
    String url = "nm4j:1:c2VjcmV0LXRva2Vu";
    for (Call call :
        new Call[] {
          Call.of("pnig", url),
          Call.of("ping", "-", url),
          Call.of("ping", "-c", url),
          Call.of("ping", "--timeout", url, "-"),
          Call.of("doctor", url),
          Call.of("stat", url),
          Call.of("stta", "-Dnm4j.secret=c2VjcmV0")
        }) {
      assertThat(call.expect(2).err()).doesNotContain("c2VjcmV0");
    }
  }
}
