package io.nm4j.core.driver;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.time.Timers;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HalfOpenTableTest {
  private static final long TIMEOUT = 1000;

  private long now;
  private final Timers timers = new Timers(() -> now);
  private final List<String> dropped = new ArrayList<>();
  private final HalfOpenTable<String> table = new HalfOpenTable<>(timers, 2, TIMEOUT, dropped::add);

  @Test
  void aFullTableDropsItsOldestEntry() {
    add("a", "b");
    assertThat(dropped).isEmpty();
    add("c", "d");
    assertThat(dropped).containsExactly("a", "b");
  }

  @Test
  void aRemovedEntryFreesItsPlaceAndIsNeverDropped() {
    add("a", "b");
    assertThat(table.remove("a")).isTrue();
    assertThat(table.remove("a")).isFalse();
    table.drop("a");
    add("c");
    assertThat(dropped).isEmpty();
    advance(TIMEOUT);
    assertThat(dropped).containsExactlyInAnyOrder("b", "c");
  }

  @Test
  void eachEntryIsDroppedAtItsOwnDeadline() {
    add("a");
    advance(TIMEOUT - 1);
    add("b");
    assertThat(dropped).isEmpty();
    advance(1);
    assertThat(dropped).containsExactly("a");
    advance(TIMEOUT - 1);
    assertThat(dropped).containsExactly("a", "b");
  }

  @Test
  void theLastAttemptMayFinishOrFailTheHandshake() {
    table.add("finishes", () -> table.remove("finishes"));
    table.add("fails", () -> table.drop("fails"));
    advance(TIMEOUT);
    assertThat(dropped).containsExactly("fails");
  }

  @Test
  void droppingAllLeavesNoTimer() {
    add("a", "b");
    table.dropAll();
    assertThat(dropped).containsExactly("a", "b");
    assertThat(timers.earliest()).isEqualTo(Long.MAX_VALUE);
  }

  private void add(String... connections) {
    for (String connection : connections) {
      table.add(connection, () -> {});
    }
  }

  private void advance(long nanos) {
    now += nanos;
    timers.expire(now);
  }
}
