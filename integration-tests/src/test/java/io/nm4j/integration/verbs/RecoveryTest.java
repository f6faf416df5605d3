package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Fixture.MTU;
import static io.nm4j.verbs.QueuePair.Type.RC;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.Faults;
import io.nm4j.softhca.fabric.SimulatedFabric;
import io.nm4j.softhca.wire.Operation;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** The software transport on a fabric that mistreats packets. */
class RecoveryTest {
  private static final int SEEDS = Integer.getInteger("transport.seeds", 100);
  private static final int REQUESTS = 24;
  private static final List<Opcode> OPCODES = List.of(Opcode.values());
  private static final int SLOT = 40 * MTU;
  private static final int COUNTER = End.REGION_BYTES - 8;

  private final Simulation simulation = Simulation.of(1, Profile.ROCE);
  private final SimulatedFabric fabric = simulation.fabric();
  private final Fixture fixture = simulation.fixture();

  @Test
  void everyRequestHappensOnceAndInOrderUnderLossDuplicationAndReordering() {
    for (int seed = 0; seed < SEEDS; seed++) {
      try {
        mixedTraffic(seed);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed, e);
      }
    }
  }

  @Test
  void aSeedReplaysExactly() {
    assertThat(mixedTraffic(7)).isEqualTo(mixedTraffic(7)).isNotEqualTo(mixedTraffic(8));
  }

  @Test
  void anAtomicWhoseAnswerIsLostIsAnsweredAgainAndNotRepeated() {
    List<Packet> lost = new ArrayList<>();
    fabric.setFilter(p -> !(p.operation.isResponse() && lost.isEmpty() && lost.add(p)));

    fixture.a.request(Opcode.FETCH_AND_ADD, 1, 0, 8, fixture.b, 0).operands(5, 0);
    fixture.connect(RC).a().post(fixture.a.sends);

    fixture.expect(fixture.a, 1);
    assertThat(fixture.a.memory.get(JAVA_LONG, 0)).isZero();
    assertThat(fixture.b.memory.get(JAVA_LONG, 0)).isEqualTo(5);
    assertThat(simulation.b().counters()).containsEntry("duplicate_requests", 1L);
  }

  @Test
  void aGapIsRepairedByANakWithoutWaitingForTheTimeout() {
    List<Packet> lost = new ArrayList<>();
    fabric.setFilter(
        p -> !(p.operation == Operation.WRITE_MIDDLE && lost.isEmpty() && lost.add(p)));

    fixture.connect(RC).a().post(fixture.a.request(Opcode.WRITE, 1, 0, 4 * MTU, fixture.b, 0));

    fixture.expect(fixture.a, 1);
    assertThat(simulation.a().counters())
        .containsEntry("ack_timeouts", 0L)
        .containsEntry("retransmitted_packets", 3L);
  }

  @Test
  void aPartitionFailsASendAfterItsTimeoutsAndNoSooner() {
    QueuePair queuePair = fixture.connect(RC).a();
    fabric.partition(simulation.a(), simulation.b());

    queuePair.post(fixture.a.request(Opcode.WRITE, 1, 0, 0));

    fixture.expect(fixture.a, 1, Status.RETRY_EXCEEDED);
    assertThat(fabric.now() / (4096L << 18)).isEqualTo(7);
  }

  @Test
  void aTimeoutOfZeroWaitsForEver() {
    fixture.attributes.put(Attribute.TIMEOUT, 0);
    fabric.setFaults(Faults.NONE.withLoss(1));

    fixture.connect(RC).a().post(fixture.a.request(Opcode.WRITE, 1, 0, 0));
    simulation.settle();

    assertThat(fabric.nextEventTime()).isEqualTo(Long.MAX_VALUE);
    assertThat(fixture.a.poll()).isNull();
  }

  @Test
  void anRnrTimerOfZeroIsTheLongestWait() {
    fixture.attributes.put(Attribute.MIN_RNR_TIMER, 0);
    Fixture.Connection connection = fixture.connect(RC);
    connection.a().post(fixture.a.request(Opcode.SEND, 1, 0, 8));
    fabric.advanceTo(1_000_000);

    connection.b().post(fixture.b.receive(2, 0, 8));

    fixture.expect(fixture.b, 2);
    assertThat(fabric.now() / 1_000_000).isEqualTo(655);
  }

  @Test
  void anUnreliableConnectionLosesTheWholeOfADamagedMessageAndGoesOn() {
    Fixture.Connection connection = fixture.connect(QueuePair.Type.UC);
    fabric.setFilter(packet -> packet.operation != Operation.SEND_MIDDLE);
    connection.b().post(fixture.b.receive(1, 0, 4 * MTU));

    fixture.a.request(Opcode.SEND, 2, 0, 3 * MTU);
    connection.a().post(fixture.a.request(Opcode.SEND, 3, 0, MTU + 1));

    assertThat(fixture.expect(fixture.b, 1).length()).isEqualTo(MTU + 1);
    fixture.expect(fixture.a, 2);
    fixture.expect(fixture.a, 3);
  }

  /** Posts a random mix at once, with receives that come late. Returns the sender's counters. */
  private static Map<String, Long> mixedTraffic(long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    Simulation run = Simulation.of(seed, random.nextBoolean() ? Profile.ROCE : Profile.INFINIBAND);
    run.fabric()
        .setFaults(
            Faults.NONE
                .withLoss(random.nextDouble(0.05))
                .withDuplication(random.nextDouble(0.2))
                .withReordering(random.nextDouble(0.2), Duration.ofNanos(random.nextLong(500_000)))
                .withDelay(Duration.ofNanos(random.nextLong(20_000))));
    Fixture fixture = run.fixture();
    fixture.attributes.put(Attribute.TIMEOUT, 8);
    Fixture.Connection connection = fixture.connect(RC);
    End a = fixture.a;
    End b = fixture.b;
    List<Runnable> checks = new ArrayList<>();
    long sum = 0;

    for (int i = 0; i < REQUESTS; i++) {
      int id = i;
      int at = i * SLOT;
      Opcode opcode = OPCODES.get(random.nextInt(OPCODES.size()));
      if (opcode == Opcode.FETCH_AND_ADD || opcode == Opcode.COMPARE_AND_SWAP) {
        long old = sum++;
        a.request(opcode, id, at, 8, b, COUNTER)
            .operands(opcode == Opcode.FETCH_AND_ADD ? 1 : old, sum);
        checks.add(() -> assertThat(a.memory.get(JAVA_LONG, at)).isEqualTo(old));
        continue;
      }
      int size = random.nextInt(random.nextBoolean() ? 2 * MTU : SLOT);
      End to = opcode == Opcode.READ ? a : b;
      byte[] bytes = (to.equals(a) ? b : a).put(at, End.bytes(size, random.nextLong()));
      a.request(opcode, id, at, size, b, at).immediate(id);
      boolean consumes = opcode != Opcode.READ && opcode != Opcode.WRITE;
      if (consumes) {
        b.receive(id, at, SLOT);
      }
      checks.add(
          () -> {
            assertThat(to.get(at, size)).isEqualTo(bytes);
            if (consumes) {
              assertThat(fixture.expect(b, id).length()).isEqualTo(size);
            }
          });
    }
    connection.a().post(a.sends);
    run.fabric().schedule(random.nextLong(3_000_000), () -> connection.b().post(b.receives));

    for (int id = 0; id < REQUESTS; id++) {
      fixture.expect(a, id);
      checks.get(id).run();
    }
    run.settle();
    assertThat(b.memory.get(JAVA_LONG, COUNTER)).isEqualTo(sum);
    assertThat(b.poll()).isNull();
    assertThat(b.events()).isEmpty();
    fixture.close();
    assertThat(run.a().usage()).isEqualTo(Adapter.Usage.NONE);
    return run.a().counters();
  }
}
