package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Fixture.QUEUE_KEY;
import static io.nm4j.integration.verbs.Fixture.assertRefused;
import static io.nm4j.verbs.Completions.GRH_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.verbs.End.Done;
import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.io.IOException;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;

/** Unreliable datagrams. */
interface DatagramRules {
  Fixture fixture();

  @Test
  default void aDatagramFollowsItsRoutingHeader() {
    Fixture fixture = fixture();
    QueuePair sender = fixture.datagrams(fixture.a);
    QueuePair receiver = fixture.datagrams(fixture.b);
    Port port = fixture.a.device.port(1);
    byte[] sent = fixture.a.put(0, End.bytes(port.mtu(), 1));
    receiver.post(fixture.b.receive(1, 0, GRH_BYTES + port.mtu()));

    fixture.a.request(Opcode.SEND_WITH_IMMEDIATE, 2, 0, port.mtu()).immediate(7);
    sender.post(fixture.a.sends.to(handle(), receiver.number(), QUEUE_KEY));

    boolean ethernet = port.linkLayer() == Port.LinkLayer.ETHERNET;
    assertThat(fixture.expect(fixture.b, 1))
        .returns(GRH_BYTES + port.mtu(), Done::length)
        .returns(sender.number(), Done::sourceQueuePair)
        .returns(7, Done::immediate)
        .returns(ethernet, Done::hasGrh);
    assertThat(fixture.b.get(GRH_BYTES, port.mtu())).isEqualTo(sent);
    if (ethernet) {
      assertThat(fixture.b.get(20, 1)).containsExactly(0x45);
      assertThat(fixture.b.get(32, 4))
          .isEqualTo(fixture.a.gid().gid().toInetAddress().getAddress());
    }
    fixture.expect(fixture.a, 2);
  }

  @Test
  default void aWrongQueueKeyOrAnEmptyQueueDropsInSilence() {
    Fixture fixture = fixture();
    QueuePair sender = fixture.datagrams(fixture.a);
    QueuePair empty = fixture.datagrams(fixture.b);
    QueuePair receiver = fixture.datagrams(fixture.b);
    AddressHandle handle = handle();
    receiver.post(fixture.b.receive(9, 0, 100));

    fixture.a.request(Opcode.SEND, 1, 0, 1).to(handle, empty.number(), QUEUE_KEY);
    fixture.a.request(Opcode.SEND, 2, 0, 2).to(handle, receiver.number(), QUEUE_KEY + 1);
    sender.post(fixture.a.request(Opcode.SEND, 3, 0, 3).to(handle, receiver.number(), QUEUE_KEY));

    assertThat(fixture.expect(fixture.b, 9).length()).isEqualTo(GRH_BYTES + 3);
    for (int id = 1; id <= 3; id++) {
      fixture.expect(fixture.a, id);
    }
    assertThat(fixture.b.poll()).isNull();
  }

  @Test
  default void aDatagramMustFitOneMtu() {
    Fixture fixture = fixture();
    QueuePair sender = fixture.datagrams(fixture.a);

    fixture.a.request(Opcode.SEND, 1, 0, fixture.a.device.port(1).mtu() + 1);
    sender.post(fixture.a.sends.to(handle(), fixture.datagrams(fixture.b).number(), QUEUE_KEY));

    boolean lenient = fixture.shows(Difference.OVERSIZED_DATAGRAM_SUCCEEDS);
    fixture.expect(fixture.a, 1, lenient ? Status.SUCCESS : Status.LOCAL_LENGTH_ERROR);
  }

  @Test
  default void aDatagramNeedsADestination() {
    Fixture fixture = fixture();
    QueuePair sender = fixture.datagrams(fixture.a);

    assertRefused(
        VerbsException.EINVAL, () -> sender.post(fixture.a.request(Opcode.SEND, 1, 0, 8)));
  }

  @Test
  default void aGroupsDatagramsReachEachAttachedQueuePair() throws IOException {
    Fixture fixture = fixture();
    // On loopback, groups are shared with every other run of this test on the host.
    Gid group = Gid.ofIpv4(0xefc00000 | ThreadLocalRandom.current().nextInt(1 << 18));
    int lid = 0xc001;
    var global = new AddressVector.Global(group, fixture.a.gid().index(), 1, 0);
    var handle =
        fixture.a.own(fixture.a.domain.createAddressHandle(new AddressVector(1, lid, 0, global)));
    QueuePair sender = fixture.datagrams(fixture.a);
    QueuePair staying = fixture.datagrams(fixture.b);
    QueuePair leaving = fixture.datagrams(fixture.b);
    for (QueuePair member : new QueuePair[] {staying, leaving}) {
      fixture.b.receive(member.number(), 0, 100);
      member.post(fixture.b.receive(member.number(), 0, 100));
      member.attach(group, lid);
    }

    try (DatagramChannel socket = DatagramChannel.open(StandardProtocolFamily.INET)) {
      if (fixture.shows(Difference.MULTICAST_NEEDS_A_SOCKET)) {
        var device = NetworkInterface.getByInetAddress(fixture.b.gid().gid().toInetAddress());
        socket.join(group.toInetAddress(), device);
      }
      sender.post(
          fixture.a.request(Opcode.SEND, 1, 0, 1).to(handle, QueuePair.MULTICAST, QUEUE_KEY));
      assertThat(new long[] {fixture.next(fixture.b).id(), fixture.next(fixture.b).id()})
          .containsExactlyInAnyOrder(staying.number(), leaving.number());
      assertRefused(VerbsException.EBUSY, leaving::close);

      leaving.detach(group, lid);
      sender.post(
          fixture.a.request(Opcode.SEND, 2, 0, 2).to(handle, QueuePair.MULTICAST, QUEUE_KEY));
      assertThat(fixture.expect(fixture.b, staying.number()))
          .returns(GRH_BYTES + 2, Done::length)
          .returns(true, Done::hasGrh);
      assertThat(fixture.b.poll()).isNull();
      staying.detach(group, lid);
    }
  }

  private AddressHandle handle() {
    End a = fixture().a;
    return a.own(a.domain.createAddressHandle(a.pathTo(fixture().b)));
  }
}
