package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class JvmOptionsTest {
  @Test
  void anyOptionFollowsJAttachedOrApart() {
    JvmOptions options =
        CommandLine.populateCommand(
            new JvmOptions(), "-J-XX:+UseZGC", "-J", "-Da=b c", "-J-ea", "-J=-Xss1m", "-Xmx2g");

    assertThat(options.toList())
        .containsExactly("-Xmx2g", "-XX:+UseZGC", "-Da=b c", "-ea", "-Xss1m");
  }

  @Test
  void aBareJIsRefused() {
    assertThatThrownBy(() -> CommandLine.populateCommand(new JvmOptions(), "-J"))
        .isInstanceOf(CommandLine.ParameterException.class)
        .hasMessageContaining("-J needs an option");
  }
}
