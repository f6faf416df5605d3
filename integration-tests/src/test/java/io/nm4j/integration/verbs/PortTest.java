package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Fixture.assertRefused;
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

    assertThat(probe(simulation.fixture(), simulation.fixture().connect(RC).a()))
        .isEqualTo(outcome);
    assertThat(simulation.b().counters())
        .containsEntry("pkey_violations", outcome == Status.SUCCESS ? 0L : 7L);
  }

  @Test
  void aCrowdedTableHasOneEntryThatLeadsAnywhere() {
    Fixture fixture = Simulation.of(1, Profile.CROWDED_ROCE).fixture();
    List<GidEntry> table = fixture.a.device.gids(1);
    assertThat(table).extracting(GidEntry::index).containsExactly(0, 1, 4, 5);

    for (GidEntry entry : table) {
      QueuePair ours = fixture.a.queuePair(RC);
      QueuePair theirs = fixture.b.queuePair(RC);
      var path = AddressVector.toGid(1, entry.index(), fixture.b.gid().gid());
      fixture.start(RC, ours, path, theirs.number());
      fixture.start(RC, theirs, fixture.b.pathTo(fixture.a), ours.number());

      assertThat(probe(fixture, ours) == Status.SUCCESS).isEqualTo(entry.index() == 5);
    }
    var hole = AddressVector.toGid(1, 2, fixture.b.gid().gid());
    assertRefused(EINVAL, () -> fixture.a.domain.createAddressHandle(hole));
    assertRefused(EINVAL, () -> fixture.a.domain.createAddressHandle(AddressVector.toLid(1, 2)));
  }

  @Test
  void aPortThatGoesDownSaysSoAndCarriesNothingUntilItIsBack() {
    Simulation simulation = Simulation.of(1, Profile.ROCE);
    Fixture fixture = simulation.fixture();
    QueuePair queuePair = fixture.connect(RC).a();

    simulation.b().changePort(port -> port.withState(Port.State.DOWN));
    queuePair.post(fixture.a.request(Opcode.WRITE, 1, 0, 0));
    simulation.settle();
    assertThat(fixture.a.poll()).isNull();
    simulation.b().changePort(port -> port.withState(Port.State.ACTIVE));

    fixture.expect(fixture.a, 1);
    assertThat(fixture.b.events())
        .containsExactly(
            new AsyncEvent(AsyncEvent.Type.PORT_ERROR, 1, null),
            new AsyncEvent(AsyncEvent.Type.PORT_ACTIVE, 1, null));
  }

  @Test
  void aNewLidEndsOldPathsAndOpensNewOnes() {
    Simulation simulation = Simulation.of(1, Profile.INFINIBAND);
    Fixture fixture = simulation.fixture();
    QueuePair old = fixture.connect(RC).a();

    simulation.b().changePort(port -> port.withLid(77));

    assertThat(fixture.b.events())
        .containsExactly(new AsyncEvent(AsyncEvent.Type.LID_CHANGE, 1, null));
    assertThat(probe(fixture, old)).isEqualTo(Status.RETRY_EXCEEDED);
    assertThat(probe(fixture, fixture.connect(RC).a())).isEqualTo(Status.SUCCESS);
  }

  @Test
  void aPortDropsPacketsAboveItsMtu() {
    Simulation simulation = Simulation.of(1, Profile.ROCE);
    Fixture fixture = simulation.fixture();
    QueuePair queuePair = fixture.connect(RC).a();
    simulation.b().changePort(port -> port.withMtu(512));

    fixture.a.request(Opcode.WRITE, 1, 0, 512, fixture.b, 0);
    queuePair.post(fixture.a.request(Opcode.WRITE, 2, 0, 513, fixture.b, 0));

    fixture.expect(fixture.a, 1);
    fixture.expect(fixture.a, 2, Status.RETRY_EXCEEDED);
    assertRefused(EINVAL, () -> fixture.connect(RC));
  }

  private static Status probe(Fixture fixture, QueuePair queuePair) {
    queuePair.post(fixture.a.request(Opcode.WRITE, 1, 0, 0));
    return fixture.next(fixture.a).status();
  }
}
