package io.nm4j.cli.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OutputFieldsTest {
  private enum Reason {
    NO_RECEIVE
  }

  @Test
  void fieldsKeepTheirOrderAndNullsAndEnumsAreInKebabCase() {
    var inner = new OutputFields().with("why", Reason.NO_RECEIVE).with("none", null);
    var all =
        new OutputFields()
            .with("z", Long.MAX_VALUE)
            .with("list", List.of(inner))
            .withAll(new OutputFields().with("a", Map.of("on", true)));

    assertThat(all.toJson())
        .isEqualTo(
            "{\"z\":9223372036854775807,\"list\":[{\"why\":\"no-receive\",\"none\":null}],\"a\":{\"on\":true}}");
  }

  @Test
  void numbersKeepTheDigitsOfTheirFormat() {
    var numbers =
        new OutputFields()
            .withNumber("a", "%.6g", 12_345_678)
            .withNumber("b", "%.6g", 1.5)
            .withNumber("c", "%.1f", 80);

    assertThat(numbers.toJson()).isEqualTo("{\"a\":1.23457e+07,\"b\":1.50000,\"c\":80.0}");
  }

  @Test
  void textIsOneLineOfAscii() {
    assertThat(new OutputFields().with("t", "<é😀>=\"\\\n\033").toJson())
        .isEqualTo("{\"t\":\"<\\u00e9\\ud83d\\ude00>=\\\"\\\\\\n\\u001b\"}");
  }
}
