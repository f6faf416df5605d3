package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Fixture.assertRefused;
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
  Fixture fixture();

  @Test
  default void aListStopsAtItsFirstFailure() {
    Fixture fixture = fixture();
    QueuePair queuePair = fixture.connect(RC).a();
    int depth = queuePair.capacities().receiveDepth();
    for (int id = 0; id < fixture.a.receives.capacity(); id++) {
      fixture.a.receive(id, 0, 8);
    }

    assertThat(assertRefused(ENOMEM, () -> queuePair.post(fixture.a.receives)).accepted())
        .isBetween(depth, fixture.shows(Difference.HOLDS_MORE_THAN_IT_GRANTS) ? 2 * depth : depth);
    assertThat(fixture.a.receives.size()).isZero();
  }

  @Test
  default void unsignalledSendsKeepTheirSlotsUntilALaterCompletionIsPolled() {
    Fixture fixture = fixture();
    End a = fixture.a;
    QueuePair queuePair = fixture.connect(RC).a();
    for (int id = 1; id < queuePair.capacities().sendDepth(); id++) {
      a.sends.add(Opcode.WRITE, id, 0).remote(0, 0);
    }
    a.completions.arm(false);
    queuePair.post(a.request(Opcode.WRITE, 0, 0, 0).remote(0, 0));
    fixture.await("the last send to be done", a.channel::nextEvent);

    if (!fixture.shows(Difference.FREES_SEND_SLOTS_EARLY)) {
      assertRefused(ENOMEM, () -> queuePair.post(a.request(Opcode.WRITE, -1, 0, 0).remote(0, 0)));
    }
    fixture.expect(a, 0);
    queuePair.post(a.request(Opcode.WRITE, -2, 0, 0).remote(0, 0));
    fixture.expect(a, -2);
  }

  @Test
  default void armingIsOneShotAndCoversOnlyLaterEntries() {
    Fixture fixture = fixture();
    End b = fixture.b;
    Fixture.Connection connection = fixture.connect(RC);
    deliver(connection, 1, 0);

    b.completions.arm(false);
    assertThat(fixture.isReadable(b.channel.descriptor())).isFalse();
    assertThat(b.channel.nextEvent()).isNull();

    deliver(connection, 2, 0);
    fixture.await("a readable channel", () -> fixture.isReadable(b.channel.descriptor()));
    assertThat(b.channel.nextEvent()).isSameAs(b.completions);

    deliver(connection, 3, 0);
    for (int id = 1; id <= 3; id++) {
      fixture.expect(b, id);
    }
    assertThat(fixture.isReadable(b.channel.descriptor())).isFalse();
  }

  @Test
  default void aQueueArmedForSolicitedEventsSleepsThroughOthers() {
    Fixture fixture = fixture();
    Fixture.Connection connection = fixture.connect(RC);
    fixture.b.completions.arm(true);

    deliver(connection, 1, 0);
    fixture.expect(fixture.b, 1);
    assertThat(fixture.b.channel.nextEvent()).isNull();

    deliver(connection, 2, SendList.SOLICITED);
    assertThat(fixture.await("an event", fixture.b.channel::nextEvent))
        .isSameAs(fixture.b.completions);
  }

  @Test
  default void resizingKeepsTheEntries() {
    Fixture fixture = fixture();
    Fixture.Connection connection = fixture.connect(RC);
    for (int id = 1; id <= 4; id++) {
      deliver(connection, id, 0);
    }

    assertRefused(EINVAL, () -> fixture.b.completions.resize(2));
    fixture.b.completions.resize(2000);

    assertThat(fixture.b.completions.capacity()).isGreaterThanOrEqualTo(2000);
    for (int id = 1; id <= 4; id++) {
      fixture.expect(fixture.b, id);
    }
  }

  @Test
  default void anOverrunRaisesAnEvent() {
    Fixture fixture = fixture();
    End a = fixture.a;
    CompletionQueue small = a.own(a.device.createCompletionQueue(2, null));
    QueuePair queuePair = a.queuePair(RC, small, null, new QueuePair.Capacities(32, 1, 1, 1, 0));
    fixture.connect(RC, queuePair, fixture.b.queuePair(RC));

    for (int id = 0; id <= small.capacity(); id++) {
      a.request(Opcode.WRITE, id, 0, 0).remote(0, 0);
    }
    queuePair.post(a.sends);

    fixture.await("a readable device", () -> fixture.isReadable(a.device.eventDescriptor()));
    fixture.expectEvent(a, AsyncEvent.Type.CQ_ERROR, small);
  }

  @Test
  default void closingAQueuePairErasesItsCompletions() {
    Fixture fixture = fixture();
    Fixture.Connection connection = fixture.connect(RC);
    deliver(connection, 1, 0);

    connection.b().close();

    assertThat(fixture.b.poll() != null)
        .isEqualTo(fixture.shows(Difference.KEEPS_COMPLETIONS_OF_CLOSED_QUEUE_PAIR));
  }

  @Test
  default void queuePairsShareReceivesAndTheLimitEventFiresOnce() {
    Fixture fixture = fixture();
    End b = fixture.b;
    SharedReceiveQueue shared = b.own(b.domain.createSharedReceiveQueue(8, 1));
    Fixture.Connection[] connections = {share(shared), share(shared)};
    for (int id = 0; id < 6; id++) {
      shared.post(b.receive(id, 0, 8));
    }
    shared.armLimit(4);

    for (int id = 0; id < 6; id++) {
      Fixture.Connection connection = connections[id % 2];
      connection.a().post(fixture.a.sends.add(Opcode.SEND, id, 0));
      assertThat(fixture.expect(b, id).queuePair()).isEqualTo(connection.b().number());
      assertThat(b.events()).hasSize(id < 2 ? 0 : 1);
    }

    fixture.expectEvent(b, AsyncEvent.Type.SRQ_LIMIT_REACHED, shared);
    assertRefused(EINVAL, () -> connections[0].b().post(b.receive(9, 0, 8)));
  }

  @Test
  default void aFailedQueuePairLeavesSharedReceivesToTheOthers() {
    Fixture fixture = fixture();
    End b = fixture.b;
    SharedReceiveQueue shared = b.own(b.domain.createSharedReceiveQueue(8, 1));
    Fixture.Connection failing = share(shared);
    Fixture.Connection other = share(shared);
    shared.post(b.receive(1, 0, 8));

    failing.b().modify(QueuePairAttributes.to(QueuePair.State.ERROR));
    if (!fixture.shows(Difference.NO_LAST_WQE_EVENT)) {
      fixture.expectEvent(b, AsyncEvent.Type.LAST_WQE_REACHED, failing.b());
    }
    other.a().post(fixture.a.sends.add(Opcode.SEND, 2, 0));

    assertThat(fixture.expect(b, 1).queuePair()).isEqualTo(other.b().number());
  }

  private Fixture.Connection share(SharedReceiveQueue shared) {
    return fixture().connect(RC, fixture().a.queuePair(RC), fixture().b.queuePair(shared));
  }

  /**
   * Leaves a completion in the receiver's queue. A device may acknowledge a send just before it
   * adds that entry, so a write follows, which it carries out later.
   */
  private void deliver(Fixture.Connection connection, long id, int flags) {
    Fixture fixture = fixture();
    connection.b().post(fixture.b.receive(id, 0, 8));
    fixture.a.sends.add(Opcode.SEND, id, flags);
    connection.a().post(fixture.a.request(Opcode.WRITE, id, 0, 0).remote(0, 0));
    fixture.expect(fixture.a, id);
  }
}
