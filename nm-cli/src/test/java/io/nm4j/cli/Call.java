package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.PrintWriter;
import java.io.StringWriter;

/** What a command of the tool printed when it ran in this process, and how it ended. */
record Call(int status, String out, String err) {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  static Call of(String... arguments) {
    var out = new StringWriter();
    var err = new StringWriter();
    int status =
        Main.tool().setOut(new PrintWriter(out)).setErr(new PrintWriter(err)).execute(arguments);
    return new Call(status, out.toString(), err.toString());
  }

  static JsonNode parse(String text) {
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException e) {
      throw new AssertionError("not JSON: " + text, e);
    }
  }

  /** Also checks that no part of a URL was printed, which no command may do. */
  Call expect(int expected) {
    assertThat(status).as("the status; %s%s", out, err).isEqualTo(expected);
    assertThat(out + err).doesNotContainPattern("nm4j:\\d+:[\\w-]");
    return this;
  }

  JsonNode json() {
    return parse(out);
  }
}
