package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.End.bytes;
import static io.nm4j.integration.verbs.Fixture.MTU;
import static io.nm4j.verbs.QueuePair.Type.RC;
import static io.nm4j.verbs.QueuePair.Type.UC;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.verbs.End.Done;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Completions.Kind;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.SendList;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Operations that succeed on a connection. */
interface TransferRules {
  List<Integer> SIZES = List.of(0, 1, 3, MTU - 1, MTU, MTU + 1, 2 * MTU, 17 * MTU + 5, 300_001);

  Fixture fixture();

  @Test
  default void sendsOfEverySizeArriveWhole() {
    Fixture fixture = fixture();
    Fixture.Connection connection = fixture.connect(RC);

    for (int size : SIZES) {
      byte[] sent = fixture.a.put(0, bytes(size, size));
      connection.b().post(fixture.b.receive(size, 1, size + 8));
      connection.a().post(fixture.a.request(Opcode.SEND, -size, 0, size));

      assertThat(fixture.expect(fixture.b, size))
          .returns(Kind.RECEIVE, Done::kind)
          .returns(size, Done::length)
          .returns(null, Done::immediate)
          .returns(connection.b().number(), Done::queuePair);
      assertThat(fixture.b.get(1, size)).isEqualTo(sent);
      assertThat(fixture.expect(fixture.a, -size).kind()).isEqualTo(Kind.SEND);
    }
  }

  @Test
  default void writesAndReadsOfEverySizeMoveExactlyTheirBytes() {
    Fixture fixture = fixture();
    QueuePair queuePair = fixture.connect(RC).a();
    int back = End.REGION_BYTES / 2;

    for (int size : SIZES) {
      byte[] expected = Arrays.copyOf(fixture.a.put(0, bytes(size, size)), size + 1);
      fixture.a.request(Opcode.WRITE, 1, 0, size, fixture.b, 3);
      queuePair.post(fixture.a.request(Opcode.READ, 2, back, size, fixture.b, 3));

      assertThat(fixture.expect(fixture.a, 1).kind()).isEqualTo(Kind.WRITE);
      assertThat(fixture.expect(fixture.a, 2))
          .returns(Kind.READ, Done::kind)
          .returns(size, Done::length);
      assertThat(fixture.b.get(3, size + 1)).isEqualTo(expected);
      assertThat(fixture.a.get(back, size + 1)).isEqualTo(expected);
    }
    assertThat(fixture.b.poll()).isNull();
  }

  @Test
  default void immediatesArriveOnReliableAndUnreliableConnections() {
    Fixture fixture = fixture();
    for (QueuePair.Type type : List.of(RC, UC)) {
      Fixture.Connection connection = fixture.connect(type);
      int size = 2 * MTU + 7;
      byte[] sent = fixture.a.put(0, bytes(size, type.name().hashCode()));
      fixture.b.receive(1, 0, size);
      connection.b().post(fixture.b.receives.add(2));

      fixture.a.request(Opcode.SEND_WITH_IMMEDIATE, 3, 0, size).immediate(0x01020304);
      fixture.a.request(Opcode.WRITE_WITH_IMMEDIATE, 4, 0, size, fixture.b, 8192).immediate(-2);
      connection.a().post(fixture.a.sends);

      assertThat(fixture.expect(fixture.b, 1).immediate()).isEqualTo(0x01020304);
      assertThat(fixture.expect(fixture.b, 2))
          .returns(Kind.RECEIVE_WRITE, Done::kind)
          .returns(size, Done::length)
          .returns(-2, Done::immediate);
      assertThat(fixture.b.get(0, size)).isEqualTo(sent);
      assertThat(fixture.b.get(8192, size)).isEqualTo(sent);
      fixture.expect(fixture.a, 3);
      fixture.expect(fixture.a, 4);
    }
  }

  @Test
  default void buffersAreGatheredAndScatteredInOrder() {
    Fixture fixture = fixture();
    End a = fixture.a;
    End b = fixture.b;
    Fixture.Connection connection = fixture.connect(RC);
    byte[] message = bytes(3000, 1);
    a.put(9000, Arrays.copyOfRange(message, 0, 10));
    a.put(0, Arrays.copyOfRange(message, 10, 3000));

    connection.b().post(b.receive(1, 5000, 1500).buffer(b.address(0), 2000, b.region.localKey()));
    a.request(Opcode.SEND, 2, 9000, 10).buffer(a.address(0), 2990, a.region.localKey());
    a.request(Opcode.READ, 3, 20_000, 1, b, 0).buffer(a.address(30_000), 1499, a.region.localKey());
    connection.a().post(a.sends);

    assertThat(fixture.expect(b, 1).length()).isEqualTo(3000);
    assertThat(b.get(5000, 1500)).isEqualTo(Arrays.copyOfRange(message, 0, 1500));
    fixture.expect(a, 2);
    fixture.expect(a, 3);
    assertThat(a.get(20_000, 1)).containsExactly(message[1500]);
    assertThat(a.get(30_000, 1499)).isEqualTo(Arrays.copyOfRange(message, 1501, 3000));
  }

  @Test
  default void inlineDataNeedsNoKeyAndIsFreeAtOnce() {
    Fixture fixture = fixture();
    var sizes = new QueuePair.Capacities(4, 4, 1, 1, 64);
    Fixture.Connection connection =
        fixture.connect(
            RC,
            fixture.a.queuePair(RC, fixture.a.completions, null, sizes),
            fixture.b.queuePair(RC));
    byte[] sent = bytes(64, 1);

    try (Arena arena = Arena.ofConfined()) {
      MemorySegment plain = arena.allocateFrom(JAVA_BYTE, sent);
      fixture.a.sends.add(Opcode.SEND, 1, SendList.INLINE).buffer(plain.address(), 64, 0);
      connection.a().post(fixture.a.sends.flag(SendList.SIGNALLED));
      plain.fill((byte) 0);
    }
    connection.b().post(fixture.b.receive(2, 0, 64));

    fixture.expect(fixture.b, 2);
    fixture.expect(fixture.a, 1);
    assertThat(fixture.b.get(0, 64)).isEqualTo(sent);
  }

  @Test
  default void atomicsReturnTheOldValue() {
    Fixture fixture = fixture();
    QueuePair queuePair = fixture.connect(RC).a();
    fixture.b.memory.set(JAVA_LONG, 64, 40);

    fixture.a.request(Opcode.FETCH_AND_ADD, 1, 0, 8, fixture.b, 64).operands(2, 0);
    fixture.a.request(Opcode.COMPARE_AND_SWAP, 2, 8, 8, fixture.b, 64).operands(41, 7);
    fixture.a.request(Opcode.COMPARE_AND_SWAP, 3, 16, 8, fixture.b, 64).operands(42, 1L << 40);
    queuePair.post(fixture.a.sends);

    assertThat(fixture.expect(fixture.a, 1).kind()).isEqualTo(Kind.FETCH_AND_ADD);
    assertThat(fixture.expect(fixture.a, 2).kind()).isEqualTo(Kind.COMPARE_AND_SWAP);
    fixture.expect(fixture.a, 3);
    assertThat(fixture.a.memory.asSlice(0, 24).toArray(JAVA_LONG)).containsExactly(40, 42, 42);
    assertThat(fixture.b.memory.get(JAVA_LONG, 64)).isEqualTo(1L << 40);
  }

  @Test
  default void aFencedSendCarriesWhatTheReadBeforeItFetched() {
    Fixture fixture = fixture();
    Fixture.Connection connection = fixture.connect(RC);
    byte[] original = fixture.b.put(0, bytes(3 * MTU, 1));
    connection.b().post(fixture.b.receive(1, 8192, 3 * MTU));

    fixture.a.request(Opcode.READ, 2, 0, 3 * MTU, fixture.b, 0);
    connection.a().post(fixture.a.request(Opcode.SEND, 3, 0, 3 * MTU).flag(SendList.FENCE));

    fixture.expect(fixture.b, 1);
    assertThat(fixture.b.get(8192, 3 * MTU)).isEqualTo(original);
  }

  @Test
  default void aWriteOfNoBytesNeedsNoKey() {
    Fixture fixture = fixture();

    fixture.connect(RC).a().post(fixture.a.request(Opcode.WRITE, 1, 0, 0).remote(0, 0));

    fixture.expect(fixture.a, 1);
  }

  @Test
  default void aQueuePairReceivesOnceItIsReadyToReceive() {
    Fixture fixture = fixture();
    QueuePair sender = fixture.a.queuePair(RC);
    QueuePair receiver = fixture.b.queuePair(RC);
    fixture.start(RC, sender, fixture.a.pathTo(fixture.b), receiver.number());
    receiver.modify(fixture.toInit());
    receiver.post(fixture.b.receive(1, 0, 8));

    sender.post(fixture.a.request(Opcode.SEND, 2, 0, 8));
    receiver.modify(fixture.toRtr(RC, fixture.b.pathTo(fixture.a), sender.number()));

    fixture.expect(fixture.b, 1);
    fixture.expect(fixture.a, 2);
    if (!fixture.shows(Difference.NO_ESTABLISHED_EVENT)) {
      fixture.expectEvent(fixture.b, AsyncEvent.Type.COMMUNICATION_ESTABLISHED, receiver);
    }
  }
}
