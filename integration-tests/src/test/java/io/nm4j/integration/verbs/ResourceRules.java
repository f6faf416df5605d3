package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Fixture.assertRefused;
import static io.nm4j.verbs.QueuePair.Type.RC;
import static io.nm4j.verbs.VerbsException.EBUSY;
import static io.nm4j.verbs.VerbsException.EINVAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.nm4j.verbs.Access;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePair.State;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.SendList;
import java.lang.foreign.MemorySegment;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Queries, states, and the life of resources. */
interface ResourceRules {
  Fixture fixture();

  @Test
  default void aDeviceDescribesItself() {
    Device device = fixture().a.device;

    assertThat(device.guid()).isNotZero().isNotEqualTo(fixture().b.device.guid());
    assertThat(device.limits().ports()).isEqualTo(1);
    assertThat(device.limits().queueDepth()).isGreaterThanOrEqualTo(1024);
    assertThat(device.port(1).state()).isEqualTo(Port.State.ACTIVE);
    assertThat(device.port(1).mtu()).isIn(1024, 4096);
    assertThat(device.partitionKeys(1)).first().isEqualTo(0xffff);
    assertThat(device.gids(1)).anyMatch(entry -> entry.gid().isLinkLocal());
    assertThat(device.counters(1)).isNotEmpty();
    assertThat(device.nextEvent()).isNull();
    assertRefused(EINVAL, () -> device.port(2));
  }

  @Test
  default void requestsPastTheDevicesLimitsAreRefused() {
    End a = fixture().a;
    int depth = a.device.limits().queueDepth();
    int entries = a.device.limits().completionQueueEntries();

    assertRefused(EINVAL, () -> a.device.createCompletionQueue(entries + 1, null));
    for (var sizes :
        List.of(
            new QueuePair.Capacities(depth + 1, 1, 1, 1, 0),
            new QueuePair.Capacities(1, 1, a.device.limits().buffersPerRequest() + 1, 1, 0),
            new QueuePair.Capacities(1, 1, 1, 1, 1 << 16))) {
      assertRefused(EINVAL, () -> a.queuePair(RC, a.completions, null, sizes));
    }
  }

  @Test
  default void aRegionNeedsNativeMemoryAndLocalWriteForRemoteWrite() {
    End a = fixture().a;

    assertRefused(EINVAL, () -> a.domain.register(a.memory, Access.REMOTE_WRITE));
    assertRefused(EINVAL, () -> a.domain.register(MemorySegment.ofArray(new byte[8]), 0));
  }

  @Test
  default void aMissingOrExtraAttributeChangesNothing() {
    Fixture fixture = fixture();
    QueuePair queuePair = fixture.a.queuePair(RC);
    State before = State.RESET;

    for (QueuePairAttributes right :
        List.of(
            fixture.toInit(),
            fixture.toRtr(RC, fixture.a.pathTo(fixture.b), 9),
            fixture.toRts(RC))) {
      for (Attribute missing : right.values().keySet()) {
        Map<Attribute, Integer> rest = new EnumMap<>(right.values());
        rest.remove(missing);
        var wrong = new QueuePairAttributes(right.state(), rest, right.path());
        assertRefused(EINVAL, () -> queuePair.modify(wrong));
      }
      assertRefused(EINVAL, () -> queuePair.modify(right.with(Attribute.QKEY, 1)));
      assertThat(queuePair.query().state()).isEqualTo(before);
      queuePair.modify(right);
      before = right.state();
    }
  }

  @Test
  default void aQueryReturnsWhatWasSet() {
    Fixture fixture = fixture();
    Fixture.Connection connection = fixture.connect(RC);

    QueuePairAttributes found = connection.a().query();

    assertThat(found.state()).isEqualTo(State.RTS);
    assertThat(found.path()).isEqualTo(fixture.a.pathTo(fixture.b));
    assertThat(found.values())
        .containsAllEntriesOf(fixture.attributes)
        .containsEntry(Attribute.DEST_QPN, connection.b().number())
        .containsEntry(Attribute.SQ_PSN, Fixture.FIRST_PSN);
  }

  @Test
  default void theErrorStateIsLeftOnlyThroughReset() {
    Fixture fixture = fixture();
    Fixture.Connection old = fixture.connect(RC);
    old.a().modify(QueuePairAttributes.to(State.ERROR));

    assertRefused(EINVAL, () -> old.a().modify(QueuePairAttributes.to(State.RTS)));
    assertRefused(EINVAL, () -> old.a().modify(fixture.toInit()));

    old.a().modify(QueuePairAttributes.to(State.RESET));
    Fixture.Connection again = fixture.connect(RC, old.a(), fixture.b.queuePair(RC));
    again.b().post(fixture.b.receive(1, 0, 8));
    again.a().post(fixture.a.request(Opcode.SEND, 2, 0, 8));
    fixture.expect(fixture.a, 2);
  }

  @Test
  default void aResourceInUseCannotBeClosed() {
    End a = fixture().a;
    var shared = a.own(a.domain.createSharedReceiveQueue(4, 1));
    a.queuePair(shared);

    for (var resource : List.of(shared, a.completions, a.channel, a.domain, a.device)) {
      assertRefused(EBUSY, resource::close);
    }
  }

  @Test
  default void aClosedResourceThrowsAndClosesAgainQuietly() {
    End a = fixture().a;
    QueuePair queuePair = a.queuePair(RC);

    queuePair.close();
    queuePair.close();

    assertThatIllegalStateException().isThrownBy(queuePair::query);
    assertThatIllegalStateException().isThrownBy(() -> queuePair.post(a.receive(1, 0, 8)));
  }

  @Test
  default void aListRefusesToOutgrowItsRoom() {
    SendList list = fixture().a.device.newSendList(1, 1);

    assertThatIndexOutOfBoundsException().isThrownBy(() -> list.buffer(0, 0, 0));
    list.add(Opcode.SEND, 1, 0).buffer(0, 0, 0);
    assertThatIndexOutOfBoundsException().isThrownBy(() -> list.buffer(0, 0, 0));
    assertThatIndexOutOfBoundsException().isThrownBy(() -> list.add(Opcode.SEND, 2, 0));
  }
}
