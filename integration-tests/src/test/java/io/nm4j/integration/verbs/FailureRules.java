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
  Bench bench();

  @Test
  default void theKeyOfDeregisteredMemoryIsRefused() {
    MemoryRegion gone = bench().b.domain.register(bench().b.memory, Access.ALL);
    gone.close();

    expectAccessError(Opcode.WRITE, 0, gone.remoteKey());
  }

  @Test
  default void anAccessPastTheEndOfARegionIsRefused() {
    for (Opcode opcode : List.of(Opcode.WRITE, Opcode.READ)) {
      expectAccessError(opcode, End.REGION_BYTES - 4, bench().b.region.remoteKey());
    }
  }

  @Test
  default void aRegionAllowsOnlyWhatItWasRegisteredFor() {
    End b = bench().b;
    MemoryRegion readable = b.own(b.domain.register(b.memory, Access.REMOTE_READ));

    expectAccessError(Opcode.WRITE, 0, readable.remoteKey());
    expectAccessError(Opcode.FETCH_AND_ADD, 0, readable.remoteKey());
  }

  @Test
  default void aKeyOfAnotherDomainIsRefused() {
    End b = bench().b;
    var other = b.own(b.device.createProtectionDomain());

    expectAccessError(Opcode.READ, 0, b.own(other.register(b.memory, Access.ALL)).remoteKey());
  }

  @Test
  default void remoteAccessNeedsPermissionOnTheQueuePairToo() {
    Bench bench = bench();
    bench.attributes.put(Attribute.ACCESS_FLAGS, Access.REMOTE_READ);
    bench.a.put(0, End.bytes(8, 1));

    bench.connect(RC).a().post(bench.a.request(Opcode.WRITE, 1, 0, 8, bench.b, 0));

    assertThat(bench.next(bench.a).status())
        .isIn(Status.REMOTE_ACCESS_ERROR, Status.REMOTE_INVALID_REQUEST);
    assertThat(bench.b.get(0, 8)).containsOnly(0);
  }

  @Test
  default void aMisalignedAtomicIsInvalid() {
    Bench bench = bench();
    QueuePair queuePair = bench.connect(RC).a();
    bench.a.request(Opcode.FETCH_AND_ADD, 1, 0, 8, bench.b, 4).operands(1, 0);

    if (bench.shows(Difference.REFUSES_MISALIGNED_ATOMIC_AT_ONCE)) {
      Bench.assertRefused(VerbsException.EINVAL, () -> queuePair.post(bench.a.sends));
    } else {
      queuePair.post(bench.a.sends);
      bench.expect(bench.a, 1, Status.REMOTE_INVALID_REQUEST);
    }
  }

  @Test
  default void aBadLocalKeyFailsItsSendAndFlushesTheUnsignalledOnesBehind() {
    Bench bench = bench();
    Bench.Connection connection = bench.connect(RC);
    connection.b().post(bench.b.receive(0, 0, 8));
    MemoryRegion gone = bench.a.domain.register(bench.a.memory, Access.ALL);
    gone.close();

    bench.a.sends.add(Opcode.SEND, 1, 0).buffer(bench.a.address(0), 8, gone.localKey());
    connection.a().post(bench.a.sends.add(Opcode.SEND, 2, 0));

    expectFailure(bench.a, 1, Status.LOCAL_PROTECTION_ERROR, Status.LOCAL_QP_OPERATION_ERROR);
    assertThat(bench.expect(bench.a, 2, Status.FLUSHED).queuePair())
        .isEqualTo(connection.a().number());
    bench.expectState(connection.a(), State.ERROR);
  }

  @Test
  default void aShortReceiveBufferBreaksBothEnds() {
    Bench bench = bench();
    Bench.Connection connection = bench.connect(RC);
    bench.a.put(0, End.bytes(9, 1));

    connection.b().post(bench.b.receive(1, 0, 8));
    connection.a().post(bench.a.request(Opcode.SEND, 2, 0, 9));

    expectFailure(bench.b, 1, Status.LOCAL_LENGTH_ERROR, Status.LOCAL_QP_OPERATION_ERROR);
    expectFailure(bench.a, 2, Status.REMOTE_INVALID_REQUEST, Status.REMOTE_OPERATION_ERROR);
    bench.expectState(connection.a(), State.ERROR);
    bench.expectState(connection.b(), State.ERROR);
    assertThat(bench.b.get(8, 1)).containsOnly(0);
  }

  @Test
  default void aSendThatFindsNoReceiveGivesUpAfterItsRetries() {
    Bench bench = bench();
    bench.attributes.put(Attribute.RNR_RETRY, 2);

    bench.connect(RC).a().post(bench.a.request(Opcode.SEND, 1, 0, 8));

    bench.expect(bench.a, 1, Status.RNR_RETRY_EXCEEDED);
  }

  @Test
  default void aDeadPeerIsNoticedOnlyBySending() {
    Bench bench = bench();
    bench.attributes.put(Attribute.TIMEOUT, 10);
    Bench.Connection connection = bench.connect(RC);
    connection.b().close();
    assertThat(connection.a().query().state()).isEqualTo(State.RTS);

    bench.a.request(Opcode.WRITE, 1, 0, 0, bench.b, 0);
    connection.a().post(bench.a.request(Opcode.SEND, 2, 0, 8));

    bench.expect(bench.a, 1, Status.RETRY_EXCEEDED);
    bench.expect(bench.a, 2, Status.FLUSHED);
  }

  @Test
  default void theErrorStateFlushesReceivesInOrder() {
    Bench bench = bench();
    QueuePair queuePair = bench.connect(RC).a();
    bench.a.receive(1, 0, 8);
    queuePair.post(bench.a.receive(2, 8, 8));

    queuePair.modify(QueuePairAttributes.to(State.ERROR));

    bench.expect(bench.a, 1, Status.FLUSHED);
    bench.expect(bench.a, 2, Status.FLUSHED);
  }

  private void expectFailure(End end, long id, Status exact, Status vague) {
    End.Done done = bench().next(end);
    assertThat(done.id()).isEqualTo(id);
    assertThat(done.status())
        .isIn(exact, bench().shows(Difference.VAGUE_LOCAL_ERRORS) ? vague : exact);
  }

  private void expectAccessError(Opcode opcode, int offset, int key) {
    Bench bench = bench();
    Bench.Connection connection = bench.connect(RC);
    bench.a.put(0, End.bytes(8, 1));

    bench.a.request(opcode, 1, 0, 8).remote(bench.b.address(offset), key);
    connection
        .a()
        .post(opcode == Opcode.FETCH_AND_ADD ? bench.a.sends.operands(1, 0) : bench.a.sends);

    bench.expect(bench.a, 1, Status.REMOTE_ACCESS_ERROR);
    bench.expectState(connection.a(), State.ERROR);
    bench.expectState(connection.b(), State.ERROR);
    assertThat(bench.b.get(offset, 4)).containsOnly(0);
    if (!bench.shows(Difference.NO_ACCESS_ERROR_EVENT)) {
      bench.expectEvent(bench.b, AsyncEvent.Type.QP_ACCESS_ERROR, connection.b());
    }
  }
}
