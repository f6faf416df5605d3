package io.nm4j.srq;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.softhca.Profile;
import io.nm4j.srq.SimulatedPort.Connection;
import io.nm4j.srq.SimulatedPort.Received;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.util.List;
import org.junit.jupiter.api.Test;

class CompletionPumpTest {
  private static final int ENTRIES = 64;
  private static final int BATCH = 16;

  private final SimulatedPort port = new SimulatedPort(Profile.ROCE, ENTRIES, ENTRIES);
  private final Connection connection = port.connect();

  @Test
  void aPollDeliversOneBatch() {
    port.send(connection, 0, BATCH + 2);
    assertThat(port.poll())
        .hasSize(BATCH)
        .allMatch(one -> one.queuePair() == connection.receiver().number());
    assertThat(port.poll()).extracting(Received::value).containsExactly(16L, 17L);
    assertThat(port.poll()).isEmpty();
  }

  @Test
  void eachArmingGivesOneWakeUp() {
    for (int times = 1; times <= 2; times++) {
      assertThat(port.pump.arm()).isTrue();
      assertThat(port.wake()).isFalse();
      port.send(connection, 0, 2);
      assertThat(port.wake()).isTrue();
      port.send(connection, 2, 3);
      assertThat(port.wake()).isFalse();
      assertThat(port.poll()).hasSize(3);
      assertThat(port.counters.counter("ibverbs.wakeups").get()).isEqualTo(times);
    }
  }

  @Test
  void aCompletionFromBeforeArmingForbidsSleepAndIsDeliveredOnce() {
    port.send(connection, 5, 6);
    assertThat(port.pump.arm()).isFalse();
    assertThat(port.pump.arm()).isFalse();
    assertThat(port.pollAll()).extracting(Received::value).containsExactly(5L);
    assertThat(port.pump.arm()).isTrue();
  }

  @Test
  void aFailedCompletionWakesTheEngine() {
    assertThat(port.pump.arm()).isTrue();
    port.sendOversized(connection);
    assertThat(port.wake()).isTrue();
    assertThat(port.poll()).extracting(Received::status).containsExactly(Status.LOCAL_LENGTH_ERROR);
  }

  @Test
  void aMarkIsReachedOnlyAfterEveryEarlierCompletion() {
    port.send(connection, 0, BATCH + 1);
    long mark = port.pump.mark();
    port.poll();
    assertThat(port.pump.hasDelivered(mark)).isFalse();
    port.poll();
    assertThat(port.pump.hasDelivered(mark)).isTrue();
  }

  @Test
  void aMarkIsReachedEvenIfTheQueueNeverEmpties() {
    port.send(connection, 0, 250);
    long mark = port.pump.mark();
    int delivered = 0;
    while (!port.pump.hasDelivered(mark)) {
      List<Received> batch = port.poll();
      assertThat(batch).hasSize(BATCH);
      delivered += BATCH;
      port.recycle(batch);
      port.pool.repost();
      port.settle();
    }
    assertThat(delivered).isGreaterThanOrEqualTo(ENTRIES);
  }

  @Test
  void anOverflowIsThrownFromPoll() {
    var small = new SimulatedPort(Profile.ROCE, ENTRIES, 2);
    small.send(small.connect(), 0, ENTRIES);
    assertThatThrownBy(small::pollAll).isInstanceOf(VerbsException.class);
  }

  @Test
  void closingStopsWatchingTheChannel() {
    assertThat(port.watched).hasSize(1);
    connection.receiver().close();
    port.pump.close();
    assertThat(port.watched).isEmpty();
  }
}
