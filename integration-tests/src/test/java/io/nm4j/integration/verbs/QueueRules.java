package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Bench.assertRefused;
import static io.nm4j.verbs.QueuePair.Type.RC;
import static io.nm4j.verbs.VerbsException.EINVAL;
import static io.nm4j.verbs.VerbsException.ENOMEM;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.SharedReceiveQueue;
import org.junit.jupiter.api.Test;

/** The capacities of queues, shared receives, and notification. */
interface QueueRules {
  Bench bench();

  @Test
  default void aListStopsAtItsFirstFailure() {
    Bench bench = bench();
    QueuePair queuePair = bench.connect(RC).a();
    int depth = queuePair.capacities().receiveDepth();
    for (int id = 0; id < bench.a.receives.capacity(); id++) {
      bench.a.receive(id, 0, 8);
    }

    assertThat(assertRefused(ENOMEM, () -> queuePair.post(bench.a.receives)).accepted())
        .isBetween(depth, bench.shows(Difference.HOLDS_MORE_THAN_IT_GRANTS) ? 2 * depth : depth);
    assertThat(bench.a.receives.size()).isZero();
  }

  @Test
  default void unsignalledSendsKeepTheirSlotsUntilALaterCompletionIsPolled() {
    Bench bench = bench();
    End a = bench.a;
    QueuePair queuePair = bench.connect(RC).a();
    for (int id = 1; id < queuePair.capacities().sendDepth(); id++) {
      a.sends.add(Opcode.WRITE, id, 0).remote(0, 0);
    }
    a.completions.arm(false);
    queuePair.post(a.request(Opcode.WRITE, 0, 0, 0).remote(0, 0));
    bench.await("the last send to be done", a.channel::nextEvent);

    if (!bench.shows(Difference.FREES_SEND_SLOTS_EARLY)) {
      assertRefused(ENOMEM, () -> queuePair.post(a.request(Opcode.WRITE, -1, 0, 0).remote(0, 0)));
    }
    bench.expect(a, 0);
    queuePair.post(a.request(Opcode.WRITE, -2, 0, 0).remote(0, 0));
    bench.expect(a, -2);
  }

  @Test
  default void armingIsOneShotAndCoversOnlyLaterEntries() {
    Bench bench = bench();
    End b = bench.b;
    Bench.Connection connection = bench.connect(RC);
    deliver(connection, 1, 0);

    b.completions.arm(false);
    assertThat(bench.isReadable(b.channel.descriptor())).isFalse();
    assertThat(b.channel.nextEvent()).isNull();

    deliver(connection, 2, 0);
    bench.await("a readable channel", () -> bench.isReadable(b.channel.descriptor()));
    assertThat(b.channel.nextEvent()).isSameAs(b.completions);

    deliver(connection, 3, 0);
    for (int id = 1; id <= 3; id++) {
      bench.expect(b, id);
    }
    assertThat(bench.isReadable(b.channel.descriptor())).isFalse();
  }

  @Test
  default void aQueueArmedForSolicitedEventsSleepsThroughOthers() {
    Bench bench = bench();
    Bench.Connection connection = bench.connect(RC);
    bench.b.completions.arm(true);

    deliver(connection, 1, 0);
    bench.expect(bench.b, 1);
    assertThat(bench.b.channel.nextEvent()).isNull();

    deliver(connection, 2, SendList.SOLICITED);
    assertThat(bench.await("an event", bench.b.channel::nextEvent)).isSameAs(bench.b.completions);
  }

  @Test
  default void resizingKeepsTheEntries() {
    Bench bench = bench();
    Bench.Connection connection = bench.connect(RC);
    for (int id = 1; id <= 4; id++) {
      deliver(connection, id, 0);
    }

    assertRefused(EINVAL, () -> bench.b.completions.resize(2));
    bench.b.completions.resize(2000);

    assertThat(bench.b.completions.capacity()).isGreaterThanOrEqualTo(2000);
    for (int id = 1; id <= 4; id++) {
      bench.expect(bench.b, id);
    }
  }

  @Test
  default void anOverrunRaisesAnEvent() {
    Bench bench = bench();
    End a = bench.a;
    CompletionQueue small = a.own(a.device.createCompletionQueue(2, null));
    QueuePair queuePair = a.queuePair(RC, small, null, new QueuePair.Capacities(32, 1, 1, 1, 0));
    bench.connect(RC, queuePair, bench.b.queuePair(RC));

    for (int id = 0; id <= small.capacity(); id++) {
      a.request(Opcode.WRITE, id, 0, 0).remote(0, 0);
    }
    queuePair.post(a.sends);

    bench.await("a readable device", () -> bench.isReadable(a.device.eventDescriptor()));
    bench.expectEvent(a, AsyncEvent.Type.CQ_ERROR, small);
  }

  @Test
  default void closingAQueuePairErasesItsCompletions() {
    Bench bench = bench();
    Bench.Connection connection = bench.connect(RC);
    deliver(connection, 1, 0);

    connection.b().close();

    assertThat(bench.b.poll() != null)
        .isEqualTo(bench.shows(Difference.KEEPS_COMPLETIONS_OF_CLOSED_QUEUE_PAIR));
  }

  @Test
  default void queuePairsShareReceivesAndTheLimitEventFiresOnce() {
    Bench bench = bench();
    End b = bench.b;
    SharedReceiveQueue shared = b.own(b.domain.createSharedReceiveQueue(8, 1));
    Bench.Connection[] connections = {share(shared), share(shared)};
    for (int id = 0; id < 6; id++) {
      shared.post(b.receive(id, 0, 8));
    }
    shared.armLimit(4);

    for (int id = 0; id < 6; id++) {
      Bench.Connection connection = connections[id % 2];
      connection.a().post(bench.a.sends.add(Opcode.SEND, id, 0));
      assertThat(bench.expect(b, id).queuePair()).isEqualTo(connection.b().number());
      assertThat(b.events()).hasSize(id < 2 ? 0 : 1);
    }

    bench.expectEvent(b, AsyncEvent.Type.SRQ_LIMIT_REACHED, shared);
    assertRefused(EINVAL, () -> connections[0].b().post(b.receive(9, 0, 8)));
  }

  @Test
  default void aFailedQueuePairLeavesSharedReceivesToTheOthers() {
    Bench bench = bench();
    End b = bench.b;
    SharedReceiveQueue shared = b.own(b.domain.createSharedReceiveQueue(8, 1));
    Bench.Connection failing = share(shared);
    Bench.Connection other = share(shared);
    shared.post(b.receive(1, 0, 8));

    failing.b().modify(QueuePairAttributes.to(QueuePair.State.ERROR));
    if (!bench.shows(Difference.NO_LAST_WQE_EVENT)) {
      bench.expectEvent(b, AsyncEvent.Type.LAST_WQE_REACHED, failing.b());
    }
    other.a().post(bench.a.sends.add(Opcode.SEND, 2, 0));

    assertThat(bench.expect(b, 1).queuePair()).isEqualTo(other.b().number());
  }

  private Bench.Connection share(SharedReceiveQueue shared) {
    return bench().connect(RC, bench().a.queuePair(RC), bench().b.queuePair(shared));
  }

  /**
   * Leaves a completion in the receiver's queue. A device may acknowledge a send just before it
   * adds that entry, so a write follows, which it carries out later.
   */
  private void deliver(Bench.Connection connection, long id, int flags) {
    Bench bench = bench();
    connection.b().post(bench.b.receive(id, 0, 8));
    bench.a.sends.add(Opcode.SEND, id, flags);
    connection.a().post(bench.a.request(Opcode.WRITE, id, 0, 0).remote(0, 0));
    bench.expect(bench.a, id);
  }
}
