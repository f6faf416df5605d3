package io.nm4j.integration.soak;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class SoakTest {
  private final Plan plan = new Plan(1);

  @Test
  @Tag("full")
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void aMinuteOfFaultsOnEachDriverLosesNothingAndLeaksNothing() throws Exception {
    List<Callable<Void>> soaks = Stream.of("shm", "tcp", "soft").map(SoakTest::aMinuteOn).toList();
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      for (Future<Void> soak : threads.invokeAll(soaks)) {
        soak.get();
      }
    }
  }

  @Test
  void theCheckerNoticesAnyCompletedMessageThatIsLostRepeatedOrOvertaken() {
    List<byte[]> sent = new ArrayList<>();
    IntStream.range(0, 400).forEach(number -> sent.add(plan.message(number, number - 1)));
    sent.add(Plan.last(400, 399));
    check(sent);
    for (int victim = 0; victim < 399; victim += 7) {
      List<byte[]> lost = new ArrayList<>(sent);
      lost.remove(victim);
      List<byte[]> repeated = new ArrayList<>(sent);
      repeated.add(victim, sent.get(victim));
      List<byte[]> overtaken = new ArrayList<>(sent);
      // Two empty messages look alike, so the one that passes must be another.
      int passing = victim + 1;
      while (Arrays.equals(sent.get(passing), sent.get(victim))) {
        passing++;
      }
      Collections.swap(overtaken, victim, passing);
      for (List<byte[]> wrong : List.of(lost, repeated, overtaken)) {
        assertThatThrownBy(() -> check(wrong), "a fault at %d", victim)
            .isInstanceOf(AssertionError.class);
      }
    }
  }

  @Test
  void aDescriptorThatLeaksInEachRoundIsNoticed() {
    List<Sample> samples =
        LongStream.range(0, 8)
            .mapToObj(round -> new Sample(1, 1, 20 + round, 1, 1, 1, 1, 1))
            .toList();
    assertThatThrownBy(() -> Sample.requireFlat(samples))
        .hasMessageContaining("descriptors grew from 23 to 26");
  }

  private void check(List<byte[]> messages) {
    Plan.Checker checker = new Plan.Checker(plan);
    messages.forEach(checker::accept);
  }

  private static Callable<Void> aMinuteOn(String path) {
    return () -> {
      Soak.run(path, Duration.ofMinutes(1), 1);
      return null;
    };
  }
}
