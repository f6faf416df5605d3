package io.nm4j.integration.structure;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Whatever has been released is kept for good. */
class CompatibilityTest {
  private static final Path RELEASED = Path.of("src/test/resources/public-api.txt");
  private static final Path PRESENT = Path.of("target/public-api.txt");

  @Test
  void everyReleasedSignatureIsStillThere() throws IOException {
    SortedSet<String> present = new TreeSet<>();
    Product.CLASSES.stream()
        .filter(Product::isForUsers)
        .forEach(type -> present.addAll(Surface.facts(type)));
    Files.write(PRESENT, present);

    List<String> released = Files.readAllLines(RELEASED);
    assertThat(released).isNotEmpty();
    assertThat(released.stream().filter(fact -> !present.contains(fact)))
        .as(
            "Users rely on these. Put them back, and add what you need beside them. %s only grows:"
                + " to release additions, copy %s over it",
            RELEASED, PRESENT)
        .isEmpty();
  }
}
