package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Bench.assertRefused;
import static io.nm4j.verbs.QueuePair.Type.RC;
import static io.nm4j.verbs.VerbsException.EINVAL;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.softhca.Profile;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A software port's addresses, state and partitions. */
class PortTest {
  @ParameterizedTest
  @CsvSource({
    "0x8001, 0x8001, SUCCESS",
    "0x0001, 0x8001, SUCCESS",
    "0x0001, 0x0001, RETRY_EXCEEDED",
    "0x8001, 0x8002, RETRY_EXCEEDED",
    "0x8000, 0x8000, RETRY_EXCEEDED"
  })
  void packetsPassOnlyWithinAPartitionThatHasAFullMember(int ours, int theirs, Status outcome) {
    Simulation simulation = Simulation.of(1, Profile.INFINIBAND);
    simulation.a().changePort(port -> port.withPartitionKeys(List.of(ours)));
    simulation.b().changePort(port -> port.withPartitionKeys(List.of(theirs)));

    assertThat(probe(simulation.bench(), simulation.bench().connect(RC).a())).isEqualTo(outcome);
    assertThat(simulation.b().counters())
        .containsEntry("pkey_violations", outcome == Status.SUCCESS ? 0L : 7L);
  }

  @Test
  void aCrowdedTableHasOneEntryThatLeadsAnywhere() {
    Bench bench = Simulation.of(1, Profile.CROWDED_ROCE).bench();
    List<GidEntry> table = bench.a.device.gids(1);
    assertThat(table).extracting(GidEntry::index).containsExactly(0, 1, 4, 5);

    for (GidEntry entry : table) {
      QueuePair ours = bench.a.queuePair(RC);
      QueuePair theirs = bench.b.queuePair(RC);
      var path = AddressVector.toGid(1, entry.index(), bench.b.gid().gid());
      bench.start(RC, ours, path, theirs.number());
      bench.start(RC, theirs, bench.b.pathTo(bench.a), ours.number());

      assertThat(probe(bench, ours) == Status.SUCCESS).isEqualTo(entry.index() == 5);
    }
    var hole = AddressVector.toGid(1, 2, bench.b.gid().gid());
    assertRefused(EINVAL, () -> bench.a.domain.createAddressHandle(hole));
    assertRefused(EINVAL, () -> bench.a.domain.createAddressHandle(AddressVector.toLid(1, 2)));
  }

  @Test
  void aPortThatGoesDownSaysSoAndCarriesNothingUntilItIsBack() {
    Simulation simulation = Simulation.of(1, Profile.ROCE);
    Bench bench = simulation.bench();
    QueuePair queuePair = bench.connect(RC).a();

    simulation.b().changePort(port -> port.withState(Port.State.DOWN));
    queuePair.post(bench.a.request(Opcode.WRITE, 1, 0, 0));
    simulation.settle();
    assertThat(bench.a.poll()).isNull();
    simulation.b().changePort(port -> port.withState(Port.State.ACTIVE));

    bench.expect(bench.a, 1);
    assertThat(bench.b.events())
        .containsExactly(
            new AsyncEvent(AsyncEvent.Type.PORT_ERROR, 1, null),
            new AsyncEvent(AsyncEvent.Type.PORT_ACTIVE, 1, null));
  }

  @Test
  void aNewLidEndsOldPathsAndOpensNewOnes() {
    Simulation simulation = Simulation.of(1, Profile.INFINIBAND);
    Bench bench = simulation.bench();
    QueuePair old = bench.connect(RC).a();

    simulation.b().changePort(port -> port.withLid(77));

    assertThat(bench.b.events())
        .containsExactly(new AsyncEvent(AsyncEvent.Type.LID_CHANGE, 1, null));
    assertThat(probe(bench, old)).isEqualTo(Status.RETRY_EXCEEDED);
    assertThat(probe(bench, bench.connect(RC).a())).isEqualTo(Status.SUCCESS);
  }

  @Test
  void aPortDropsPacketsAboveItsMtu() {
    Simulation simulation = Simulation.of(1, Profile.ROCE);
    Bench bench = simulation.bench();
    QueuePair queuePair = bench.connect(RC).a();
    simulation.b().changePort(port -> port.withMtu(512));

    bench.a.request(Opcode.WRITE, 1, 0, 512, bench.b, 0);
    queuePair.post(bench.a.request(Opcode.WRITE, 2, 0, 513, bench.b, 0));

    bench.expect(bench.a, 1);
    bench.expect(bench.a, 2, Status.RETRY_EXCEEDED);
    assertRefused(EINVAL, () -> bench.connect(RC));
  }

  private static Status probe(Bench bench, QueuePair queuePair) {
    queuePair.post(bench.a.request(Opcode.WRITE, 1, 0, 0));
    return bench.next(bench.a).status();
  }
}
