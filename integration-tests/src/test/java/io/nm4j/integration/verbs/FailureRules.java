package io.nm4j.integration.verbs;

import static io.nm4j.verbs.QueuePair.Type.RC;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.verbs.Access;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePair.State;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** How a reliable connection breaks. */
interface FailureRules {
  Fixture fixture();

  @Test
  default void theKeyOfDeregisteredMemoryIsRefused() {
    MemoryRegion gone = fixture().b.domain.register(fixture().b.memory, Access.ALL);
    gone.close();

    expectAccessError(Opcode.WRITE, 0, gone.remoteKey());
  }

  @Test
  default void anAccessPastTheEndOfARegionIsRefused() {
    for (Opcode opcode : List.of(Opcode.WRITE, Opcode.READ)) {
      expectAccessError(opcode, End.REGION_BYTES - 4, fixture().b.region.remoteKey());
    }
  }

  @Test
  default void aRegionAllowsOnlyWhatItWasRegisteredFor() {
    End b = fixture().b;
    MemoryRegion readable = b.own(b.domain.register(b.memory, Access.REMOTE_READ));

    expectAccessError(Opcode.WRITE, 0, readable.remoteKey());
    expectAccessError(Opcode.FETCH_AND_ADD, 0, readable.remoteKey());
  }

  @Test
  default void aKeyOfAnotherDomainIsRefused() {
    End b = fixture().b;
    var other = b.own(b.device.createProtectionDomain());

    expectAccessError(Opcode.READ, 0, b.own(other.register(b.memory, Access.ALL)).remoteKey());
  }

  @Test
  default void remoteAccessNeedsPermissionOnTheQueuePairToo() {
    Fixture fixture = fixture();
    fixture.attributes.put(Attribute.ACCESS_FLAGS, Access.REMOTE_READ);
    fixture.a.put(0, End.bytes(8, 1));

    fixture.connect(RC).a().post(fixture.a.request(Opcode.WRITE, 1, 0, 8, fixture.b, 0));

    assertThat(fixture.next(fixture.a).status())
        .isIn(Status.REMOTE_ACCESS_ERROR, Status.REMOTE_INVALID_REQUEST);
    assertThat(fixture.b.get(0, 8)).containsOnly(0);
  }

  @Test
  default void aMisalignedAtomicIsInvalid() {
    Fixture fixture = fixture();
    QueuePair queuePair = fixture.connect(RC).a();
    fixture.a.request(Opcode.FETCH_AND_ADD, 1, 0, 8, fixture.b, 4).operands(1, 0);

    if (fixture.shows(Difference.REFUSES_MISALIGNED_ATOMIC_AT_ONCE)) {
      Fixture.assertRefused(VerbsException.EINVAL, () -> queuePair.post(fixture.a.sends));
    } else {
      queuePair.post(fixture.a.sends);
      fixture.expect(fixture.a, 1, Status.REMOTE_INVALID_REQUEST);
    }
  }

  @Test
  default void aBadLocalKeyFailsItsSendAndFlushesTheUnsignalledOnesBehind() {
    Fixture fixture = fixture();
    Fixture.Connection connection = fixture.connect(RC);
    connection.b().post(fixture.b.receive(0, 0, 8));
    MemoryRegion gone = fixture.a.domain.register(fixture.a.memory, Access.ALL);
    gone.close();

    fixture.a.sends.add(Opcode.SEND, 1, 0).buffer(fixture.a.address(0), 8, gone.localKey());
    connection.a().post(fixture.a.sends.add(Opcode.SEND, 2, 0));

    expectFailure(fixture.a, 1, Status.LOCAL_PROTECTION_ERROR, Status.LOCAL_QP_OPERATION_ERROR);
    assertThat(fixture.expect(fixture.a, 2, Status.FLUSHED).queuePair())
        .isEqualTo(connection.a().number());
    fixture.expectState(connection.a(), State.ERROR);
  }

  @Test
  default void aShortReceiveBufferBreaksBothEnds() {
    Fixture fixture = fixture();
    Fixture.Connection connection = fixture.connect(RC);
    fixture.a.put(0, End.bytes(9, 1));

    connection.b().post(fixture.b.receive(1, 0, 8));
    connection.a().post(fixture.a.request(Opcode.SEND, 2, 0, 9));

    expectFailure(fixture.b, 1, Status.LOCAL_LENGTH_ERROR, Status.LOCAL_QP_OPERATION_ERROR);
    expectFailure(fixture.a, 2, Status.REMOTE_INVALID_REQUEST, Status.REMOTE_OPERATION_ERROR);
    fixture.expectState(connection.a(), State.ERROR);
    fixture.expectState(connection.b(), State.ERROR);
    assertThat(fixture.b.get(8, 1)).containsOnly(0);
  }

  @Test
  default void aSendThatFindsNoReceiveGivesUpAfterItsRetries() {
    Fixture fixture = fixture();
    fixture.attributes.put(Attribute.RNR_RETRY, 2);

    fixture.connect(RC).a().post(fixture.a.request(Opcode.SEND, 1, 0, 8));

    fixture.expect(fixture.a, 1, Status.RNR_RETRY_EXCEEDED);
  }

  @Test
  default void aDeadPeerIsNoticedOnlyBySending() {
    Fixture fixture = fixture();
    fixture.attributes.put(Attribute.TIMEOUT, 10);
    Fixture.Connection connection = fixture.connect(RC);
    connection.b().close();
    assertThat(connection.a().query().state()).isEqualTo(State.RTS);

    fixture.a.request(Opcode.WRITE, 1, 0, 0, fixture.b, 0);
    connection.a().post(fixture.a.request(Opcode.SEND, 2, 0, 8));

    fixture.expect(fixture.a, 1, Status.RETRY_EXCEEDED);
    fixture.expect(fixture.a, 2, Status.FLUSHED);
  }

  @Test
  default void theErrorStateFlushesReceivesInOrder() {
    Fixture fixture = fixture();
    QueuePair queuePair = fixture.connect(RC).a();
    fixture.a.receive(1, 0, 8);
    queuePair.post(fixture.a.receive(2, 8, 8));

    queuePair.modify(QueuePairAttributes.to(State.ERROR));

    fixture.expect(fixture.a, 1, Status.FLUSHED);
    fixture.expect(fixture.a, 2, Status.FLUSHED);
  }

  private void expectFailure(End end, long id, Status exact, Status vague) {
    End.Done done = fixture().next(end);
    assertThat(done.id()).isEqualTo(id);
    assertThat(done.status())
        .isIn(exact, fixture().shows(Difference.VAGUE_LOCAL_ERRORS) ? vague : exact);
  }

  private void expectAccessError(Opcode opcode, int offset, int key) {
    Fixture fixture = fixture();
    Fixture.Connection connection = fixture.connect(RC);
    fixture.a.put(0, End.bytes(8, 1));

    fixture.a.request(opcode, 1, 0, 8).remote(fixture.b.address(offset), key);
    connection
        .a()
        .post(opcode == Opcode.FETCH_AND_ADD ? fixture.a.sends.operands(1, 0) : fixture.a.sends);

    fixture.expect(fixture.a, 1, Status.REMOTE_ACCESS_ERROR);
    fixture.expectState(connection.a(), State.ERROR);
    fixture.expectState(connection.b(), State.ERROR);
    assertThat(fixture.b.get(offset, 4)).containsOnly(0);
    if (!fixture.shows(Difference.NO_ACCESS_ERROR_EVENT)) {
      fixture.expectEvent(fixture.b, AsyncEvent.Type.QP_ACCESS_ERROR, connection.b());
    }
  }
}
