package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Bench.MTU;
import static io.nm4j.integration.verbs.End.bytes;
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

  Bench bench();

  @Test
  default void sendsOfEverySizeArriveWhole() {
    Bench bench = bench();
    Bench.Connection connection = bench.connect(RC);

    for (int size : SIZES) {
      byte[] sent = bench.a.put(0, bytes(size, size));
      connection.b().post(bench.b.receive(size, 1, size + 8));
      connection.a().post(bench.a.request(Opcode.SEND, -size, 0, size));

      assertThat(bench.expect(bench.b, size))
          .returns(Kind.RECEIVE, Done::kind)
          .returns(size, Done::length)
          .returns(null, Done::immediate)
          .returns(connection.b().number(), Done::queuePair);
      assertThat(bench.b.get(1, size)).isEqualTo(sent);
      assertThat(bench.expect(bench.a, -size).kind()).isEqualTo(Kind.SEND);
    }
  }

  @Test
  default void writesAndReadsOfEverySizeMoveExactlyTheirBytes() {
    Bench bench = bench();
    QueuePair queuePair = bench.connect(RC).a();
    int back = End.REGION_BYTES / 2;

    for (int size : SIZES) {
      byte[] expected = Arrays.copyOf(bench.a.put(0, bytes(size, size)), size + 1);
      bench.a.request(Opcode.WRITE, 1, 0, size, bench.b, 3);
      queuePair.post(bench.a.request(Opcode.READ, 2, back, size, bench.b, 3));

      assertThat(bench.expect(bench.a, 1).kind()).isEqualTo(Kind.WRITE);
      assertThat(bench.expect(bench.a, 2))
          .returns(Kind.READ, Done::kind)
          .returns(size, Done::length);
      assertThat(bench.b.get(3, size + 1)).isEqualTo(expected);
      assertThat(bench.a.get(back, size + 1)).isEqualTo(expected);
    }
    assertThat(bench.b.poll()).isNull();
  }

  @Test
  default void immediatesArriveOnReliableAndUnreliableConnections() {
    Bench bench = bench();
    for (QueuePair.Type type : List.of(RC, UC)) {
      Bench.Connection connection = bench.connect(type);
      int size = 2 * MTU + 7;
      byte[] sent = bench.a.put(0, bytes(size, type.name().hashCode()));
      bench.b.receive(1, 0, size);
      connection.b().post(bench.b.receives.add(2));

      bench.a.request(Opcode.SEND_WITH_IMMEDIATE, 3, 0, size).immediate(0x01020304);
      bench.a.request(Opcode.WRITE_WITH_IMMEDIATE, 4, 0, size, bench.b, 8192).immediate(-2);
      connection.a().post(bench.a.sends);

      assertThat(bench.expect(bench.b, 1).immediate()).isEqualTo(0x01020304);
      assertThat(bench.expect(bench.b, 2))
          .returns(Kind.RECEIVE_WRITE, Done::kind)
          .returns(size, Done::length)
          .returns(-2, Done::immediate);
      assertThat(bench.b.get(0, size)).isEqualTo(sent);
      assertThat(bench.b.get(8192, size)).isEqualTo(sent);
      bench.expect(bench.a, 3);
      bench.expect(bench.a, 4);
    }
  }

  @Test
  default void buffersAreGatheredAndScatteredInOrder() {
    Bench bench = bench();
    End a = bench.a;
    End b = bench.b;
    Bench.Connection connection = bench.connect(RC);
    byte[] message = bytes(3000, 1);
    a.put(9000, Arrays.copyOfRange(message, 0, 10));
    a.put(0, Arrays.copyOfRange(message, 10, 3000));

    connection.b().post(b.receive(1, 5000, 1500).buffer(b.address(0), 2000, b.region.localKey()));
    a.request(Opcode.SEND, 2, 9000, 10).buffer(a.address(0), 2990, a.region.localKey());
    a.request(Opcode.READ, 3, 20_000, 1, b, 0).buffer(a.address(30_000), 1499, a.region.localKey());
    connection.a().post(a.sends);

    assertThat(bench.expect(b, 1).length()).isEqualTo(3000);
    assertThat(b.get(5000, 1500)).isEqualTo(Arrays.copyOfRange(message, 0, 1500));
    bench.expect(a, 2);
    bench.expect(a, 3);
    assertThat(a.get(20_000, 1)).containsExactly(message[1500]);
    assertThat(a.get(30_000, 1499)).isEqualTo(Arrays.copyOfRange(message, 1501, 3000));
  }

  @Test
  default void inlineDataNeedsNoKeyAndIsFreeAtOnce() {
    Bench bench = bench();
    var sizes = new QueuePair.Capacities(4, 4, 1, 1, 64);
    Bench.Connection connection =
        bench.connect(
            RC, bench.a.queuePair(RC, bench.a.completions, null, sizes), bench.b.queuePair(RC));
    byte[] sent = bytes(64, 1);

    try (Arena arena = Arena.ofConfined()) {
      MemorySegment plain = arena.allocateFrom(JAVA_BYTE, sent);
      bench.a.sends.add(Opcode.SEND, 1, SendList.INLINE).buffer(plain.address(), 64, 0);
      connection.a().post(bench.a.sends.flag(SendList.SIGNALLED));
      plain.fill((byte) 0);
    }
    connection.b().post(bench.b.receive(2, 0, 64));

    bench.expect(bench.b, 2);
    bench.expect(bench.a, 1);
    assertThat(bench.b.get(0, 64)).isEqualTo(sent);
  }

  @Test
  default void atomicsReturnTheOldValue() {
    Bench bench = bench();
    QueuePair queuePair = bench.connect(RC).a();
    bench.b.memory.set(JAVA_LONG, 64, 40);

    bench.a.request(Opcode.FETCH_AND_ADD, 1, 0, 8, bench.b, 64).operands(2, 0);
    bench.a.request(Opcode.COMPARE_AND_SWAP, 2, 8, 8, bench.b, 64).operands(41, 7);
    bench.a.request(Opcode.COMPARE_AND_SWAP, 3, 16, 8, bench.b, 64).operands(42, 1L << 40);
    queuePair.post(bench.a.sends);

    assertThat(bench.expect(bench.a, 1).kind()).isEqualTo(Kind.FETCH_AND_ADD);
    assertThat(bench.expect(bench.a, 2).kind()).isEqualTo(Kind.COMPARE_AND_SWAP);
    bench.expect(bench.a, 3);
    assertThat(bench.a.memory.asSlice(0, 24).toArray(JAVA_LONG)).containsExactly(40, 42, 42);
    assertThat(bench.b.memory.get(JAVA_LONG, 64)).isEqualTo(1L << 40);
  }

  @Test
  default void aFencedSendCarriesWhatTheReadBeforeItFetched() {
    Bench bench = bench();
    Bench.Connection connection = bench.connect(RC);
    byte[] original = bench.b.put(0, bytes(3 * MTU, 1));
    connection.b().post(bench.b.receive(1, 8192, 3 * MTU));

    bench.a.request(Opcode.READ, 2, 0, 3 * MTU, bench.b, 0);
    connection.a().post(bench.a.request(Opcode.SEND, 3, 0, 3 * MTU).flag(SendList.FENCE));

    bench.expect(bench.b, 1);
    assertThat(bench.b.get(8192, 3 * MTU)).isEqualTo(original);
  }

  @Test
  default void aWriteOfNoBytesNeedsNoKey() {
    Bench bench = bench();

    bench.connect(RC).a().post(bench.a.request(Opcode.WRITE, 1, 0, 0).remote(0, 0));

    bench.expect(bench.a, 1);
  }

  @Test
  default void aQueuePairReceivesOnceItIsReadyToReceive() {
    Bench bench = bench();
    QueuePair sender = bench.a.queuePair(RC);
    QueuePair receiver = bench.b.queuePair(RC);
    bench.start(RC, sender, bench.a.pathTo(bench.b), receiver.number());
    receiver.modify(bench.toInit());
    receiver.post(bench.b.receive(1, 0, 8));

    sender.post(bench.a.request(Opcode.SEND, 2, 0, 8));
    receiver.modify(bench.toRtr(RC, bench.b.pathTo(bench.a), sender.number()));

    bench.expect(bench.b, 1);
    bench.expect(bench.a, 2);
    if (!bench.shows(Difference.NO_ESTABLISHED_EVENT)) {
      bench.expectEvent(bench.b, AsyncEvent.Type.COMMUNICATION_ESTABLISHED, receiver);
    }
  }
}
