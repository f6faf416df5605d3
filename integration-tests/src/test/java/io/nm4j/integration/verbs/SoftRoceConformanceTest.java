package io.nm4j.integration.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.libibverbs.Libibverbs;
import java.lang.management.ManagementFactory;
import java.util.EnumSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("guest")
class SoftRoceConformanceTest extends VerbsConformance {
  @Override
  Fixture open() {
    Verbs verbs = Libibverbs.load();
    return new Fixture(
        verbs.open("rxe0"), verbs.open("rxe1"), null, EnumSet.allOf(Difference.class));
  }

  @Test
  void postingAndPollingAllocateNothing() {
    End a = fixture().a;
    Fixture.Connection connection = fixture().connect(QueuePair.Type.RC);
    Completions batch = a.device.newCompletions(4);
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long least = Long.MAX_VALUE;

    // The JVM allocates while it links and specialises the calls, so the best round counts.
    for (int round = 0; round < 10 && least > 0; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int id = 0; id < 100; id++) {
        connection.b().post(fixture().b.receive(id, 0, 8));
        connection.a().post(a.request(Opcode.SEND, id, 0, 8));
        awaitSuccess(a, batch);
        awaitSuccess(fixture().b, batch);
      }
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }

    assertThat(least).isZero();
  }

  private static void awaitSuccess(End end, Completions batch) {
    while (end.completions.poll(batch) == 0) {
      if (Thread.interrupted()) {
        throw new AssertionError("timed out");
      }
    }
    if (batch.status(0) != Status.SUCCESS) {
      throw new AssertionError(batch.status(0));
    }
  }
}
