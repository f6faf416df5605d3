package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Fixture.MTU;
import static io.nm4j.integration.verbs.Fixture.QUEUE_KEY;
import static io.nm4j.integration.verbs.Fixture.assertRefused;
import static io.nm4j.verbs.QueuePair.Type.RC;
import static io.nm4j.verbs.VerbsException.EINVAL;
import static io.nm4j.verbs.VerbsException.ENOMEM;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePair.State;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The mistakes that the software HCA punishes, and that a kinder device might let pass. */
class StrictnessTest {
  private final Simulation simulation = Simulation.of(1, Profile.ROCE);
  private final Fixture fixture = simulation.fixture();
  private final End a = fixture.a;
  private final End b = fixture.b;

  @Test
  void aBufferIsReadAfterThePost() {
    Fixture.Connection connection = fixture.connect(RC);
    connection.b().post(b.receive(1, 0, 8));

    connection.a().post(a.request(Opcode.SEND, 2, 0, 8));
    byte[] late = a.put(0, End.bytes(8, 1));

    fixture.expect(b, 1);
    assertThat(b.get(0, 8)).isEqualTo(late);
  }

  @Test
  void theLastByteOfAWriteLandsBeforeTheFirst() {
    QueuePair queuePair = fixture.connect(RC).a();
    a.memory.fill((byte) 1);

    for (int size : new int[] {16, 5 * MTU}) {
      b.memory.fill((byte) 0);
      queuePair.post(a.request(Opcode.WRITE, 1, 0, size, b, 0));

      fixture.await("the last byte", () -> b.get(size - 1, 1)[0] == 1);
      assertThat(b.get(0, 1)).containsOnly(0);
      fixture.expect(a, 1);
      assertThat(b.get(0, size)).containsOnly(1);
    }
  }

  @Test
  void theUndefinedFieldsOfFailedCompletionsAreNoise() {
    QueuePair queuePair = fixture.connect(RC).a();
    queuePair.modify(QueuePairAttributes.to(State.ERROR));
    Set<Object> kinds = new HashSet<>();
    Set<Object> lengths = new HashSet<>();

    for (int id = 0; id < 20; id++) {
      queuePair.post(a.receive(id, 0, 8));
      End.Done done = fixture.expect(a, id, Status.FLUSHED);
      kinds.add(done.kind());
      lengths.add(done.length());
    }

    assertThat(kinds).hasSizeGreaterThan(3);
    assertThat(lengths).hasSize(20);
  }

  @Test
  void aLocalKeyDoesNotPassForARemoteOne() {
    fixture
        .connect(RC)
        .a()
        .post(a.request(Opcode.READ, 1, 0, 8).remote(b.address(0), b.region.localKey()));

    fixture.expect(a, 1, Status.REMOTE_ACCESS_ERROR);
  }

  @Test
  void memoryThatIsFreedWhileRegisteredFailsItsRequest() {
    QueuePair queuePair = fixture.connect(RC).a();
    try (Arena arena = Arena.ofShared()) {
      var region = a.domain.register(arena.allocate(8), Access.LOCAL_READ);
      a.sends.add(Opcode.SEND, 1, 0).buffer(region.memory().address(), 8, region.localKey());
      queuePair.post(a.sends);
    }

    fixture.expect(a, 1, Status.LOCAL_PROTECTION_ERROR);
  }

  @Test
  void confinedMemoryCannotBeRegistered() {
    try (Arena arena = Arena.ofConfined()) {
      assertThat(assertRefused(EINVAL, () -> a.domain.register(arena.allocate(8), 0)))
          .hasMessageContaining("confined");
    }
  }

  @Test
  void aClosedQueuePairsNumberIsGivenToTheNext() {
    QueuePair first = a.queuePair(RC);
    a.queuePair(RC);

    first.close();

    assertThat(a.queuePair(RC).number()).isEqualTo(first.number());
  }

  @Test
  void sendsNeedRtsAndReceivesNeedInit() {
    QueuePair queuePair = a.queuePair(RC);

    assertRefused(EINVAL, () -> queuePair.post(a.receive(1, 0, 8)));
    queuePair.modify(fixture.toInit());
    queuePair.modify(fixture.toRtr(RC, a.pathTo(b), 9));
    assertRefused(EINVAL, () -> queuePair.post(a.request(Opcode.SEND, 2, 0, 8)));
  }

  @Test
  void aRequestMustFitTheQueuePairsCapacities() {
    QueuePair queuePair =
        a.queuePair(RC, a.completions, null, new QueuePair.Capacities(4, 4, 1, 1, 16));
    fixture.attributes.put(Attribute.MAX_QP_RD_ATOMIC, 0);
    fixture.connect(RC, queuePair, b.queuePair(RC));

    assertRefused(
        EINVAL, () -> queuePair.post(a.request(Opcode.SEND, 1, 0, 17).flag(SendList.INLINE)));
    assertRefused(EINVAL, () -> queuePair.post(a.request(Opcode.SEND, 2, 0, 8).buffer(0, 8, 0)));
    assertRefused(EINVAL, () -> queuePair.post(a.request(Opcode.READ, 3, 0, 8, b, 0)));
  }

  @Test
  void pathMtusThatDisagreeBreakTheConnection() {
    QueuePair sender = a.queuePair(RC);
    QueuePair receiver = b.queuePair(RC);
    fixture.start(RC, receiver, b.pathTo(a), sender.number());
    fixture.attributes.put(Attribute.PATH_MTU, 2 * MTU);
    fixture.start(RC, sender, a.pathTo(b), receiver.number());
    receiver.post(b.receive(1, 0, 2 * MTU));

    sender.post(a.request(Opcode.SEND, 2, 0, MTU + 1));

    fixture.expect(a, 2, Status.REMOTE_INVALID_REQUEST);
    fixture.expectEvent(b, AsyncEvent.Type.QP_REQUEST_ERROR, receiver);
  }

  @Test
  void anAddressHandleMustOutliveItsSends() {
    QueuePair sender = fixture.datagrams(a);
    AddressHandle handle = a.domain.createAddressHandle(a.pathTo(b));
    a.request(Opcode.SEND, 1, 0, 8).to(handle, 9, QUEUE_KEY);
    sender.post(a.request(Opcode.SEND, 2, 0, 8).to(handle, 9, QUEUE_KEY));

    handle.close();

    fixture.expect(a, 1, Status.LOCAL_QP_OPERATION_ERROR);
    fixture.expect(a, 2, Status.FLUSHED);
    assertThat(sender.query().state()).isEqualTo(State.SQE);
    sender.modify(QueuePairAttributes.to(State.RTS));
    sender.post(
        a.request(Opcode.SEND, 3, 0, 8).to(a.domain.createAddressHandle(a.pathTo(b)), 9, 1));
    fixture.expect(a, 3);
  }

  @Test
  void aPrivilegedQueueKeyIsRefused() {
    QueuePair queuePair = fixture.datagrams(a);
    var change = QueuePairAttributes.to(State.RTS).with(Attribute.QKEY, 0x80010000);

    assertRefused(VerbsException.EPERM, () -> queuePair.modify(change));
  }

  @Test
  void anOverrunRuinsTheQueueAndItsQueuePairs() {
    CompletionQueue small = a.device.createCompletionQueue(1, null);
    QueuePair queuePair = a.queuePair(RC, small, null, new QueuePair.Capacities(4, 4, 1, 1, 0));
    fixture.connect(RC, queuePair, b.queuePair(RC));

    a.request(Opcode.WRITE, 1, 0, 0);
    queuePair.post(a.request(Opcode.WRITE, 2, 0, 0));

    fixture.expectEvent(a, AsyncEvent.Type.QP_FATAL, queuePair);
    assertRefused(VerbsException.EIO, () -> a.poll(small));
    assertThat(queuePair.query().state()).isEqualTo(State.ERROR);
  }

  @Test
  void aSharedReceiveThatWasBegunIsFlushedBeforeTheLastWqeEvent() {
    var shared = b.domain.createSharedReceiveQueue(2, 1);
    Fixture.Connection connection = fixture.connect(RC, a.queuePair(RC), b.queuePair(shared));
    b.receive(1, 0, 100 * MTU);
    shared.post(b.receive(2, 0, 8));
    connection.a().post(a.request(Opcode.SEND, 3, 0, 100 * MTU));
    fixture.await("the first packet", () -> simulation.b().usage().sharedReceives() == 1);

    simulation.a().kill();
    connection.b().modify(QueuePairAttributes.to(State.ERROR));

    fixture.expectEvent(b, AsyncEvent.Type.LAST_WQE_REACHED, connection.b());
    assertRefused(ENOMEM, () -> shared.post(b.receive(1, 0, 8)));
    assertThat(b.poll()).returns(1L, End.Done::id).returns(Status.FLUSHED, End.Done::status);
    shared.post(b.receive(1, 0, 8));
  }

  @Test
  void aKilledProcessLeavesNothingAndItsSuccessorGetsItsAddress() {
    Fixture.Connection connection = fixture.connect(RC);
    var address = b.gid();
    a.put(0, End.bytes(8, 1));
    connection.a().post(a.request(Opcode.WRITE, 1, 0, 8, b, 0));

    simulation.b().kill();

    assertThat(simulation.b().usage()).isEqualTo(Adapter.Usage.NONE);
    fixture.expect(a, 1, Status.RETRY_EXCEEDED);
    assertThat(b.get(0, 8)).containsOnly(0);
    End successor = new End(simulation.b().open("soft"));
    assertThat(successor.gid()).isEqualTo(address);
    assertThat(successor.queuePair(RC).number()).isEqualTo(connection.b().number());
    b.close();
    assertThat(simulation.b().usage().queuePairs()).isEqualTo(1);
  }

  @Test
  void profilesTakeFeaturesAway() {
    End plain = end(Profile.NO_SRQ.withInlineBytes(0).withQueuePairs(1));
    var inline = new QueuePair.Capacities(1, 1, 1, 1, 1);

    assertThat(plain.device.limits().sharedReceiveQueues()).isZero();
    assertRefused(VerbsException.EOPNOTSUPP, () -> plain.domain.createSharedReceiveQueue(1, 1));
    assertRefused(EINVAL, () -> plain.queuePair(RC, plain.completions, null, inline));
    plain.queuePair(RC);
    assertRefused(ENOMEM, () -> plain.queuePair(RC));
  }

  @Test
  void eachRegistrationCountsInPagesAgainstTheLockedMemoryLimit() {
    End end = end(Profile.ROCE.withLockedMemoryLimit(End.REGION_BYTES + 4096));

    assertThat(assertRefused(ENOMEM, () -> end.domain.register(end.memory.asSlice(4095, 2), 0)))
        .hasMessageContainingAll("1028 KiB", "ulimit -l");
    assertThat(end.domain.register(end.memory.asSlice(0, 4096), 0).localKey()).isNotZero();
  }

  private End end(Profile profile) {
    return new End(simulation.fabric().add(profile).open("soft"));
  }
}
