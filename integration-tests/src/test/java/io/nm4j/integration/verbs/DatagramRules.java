package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Bench.QUEUE_KEY;
import static io.nm4j.integration.verbs.Bench.assertRefused;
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
  Bench bench();

  @Test
  default void aDatagramFollowsItsRoutingHeader() {
    Bench bench = bench();
    QueuePair sender = bench.datagrams(bench.a);
    QueuePair receiver = bench.datagrams(bench.b);
    Port port = bench.a.device.port(1);
    byte[] sent = bench.a.put(0, End.bytes(port.mtu(), 1));
    receiver.post(bench.b.receive(1, 0, GRH_BYTES + port.mtu()));

    bench.a.request(Opcode.SEND_WITH_IMMEDIATE, 2, 0, port.mtu()).immediate(7);
    sender.post(bench.a.sends.to(handle(), receiver.number(), QUEUE_KEY));

    boolean ethernet = port.linkLayer() == Port.LinkLayer.ETHERNET;
    assertThat(bench.expect(bench.b, 1))
        .returns(GRH_BYTES + port.mtu(), Done::length)
        .returns(sender.number(), Done::sourceQueuePair)
        .returns(7, Done::immediate)
        .returns(ethernet, Done::hasGrh);
    assertThat(bench.b.get(GRH_BYTES, port.mtu())).isEqualTo(sent);
    if (ethernet) {
      assertThat(bench.b.get(20, 1)).containsExactly(0x45);
      assertThat(bench.b.get(32, 4)).isEqualTo(bench.a.gid().gid().toInetAddress().getAddress());
    }
    bench.expect(bench.a, 2);
  }

  @Test
  default void aWrongQueueKeyOrAnEmptyQueueDropsInSilence() {
    Bench bench = bench();
    QueuePair sender = bench.datagrams(bench.a);
    QueuePair empty = bench.datagrams(bench.b);
    QueuePair receiver = bench.datagrams(bench.b);
    AddressHandle handle = handle();
    receiver.post(bench.b.receive(9, 0, 100));

    bench.a.request(Opcode.SEND, 1, 0, 1).to(handle, empty.number(), QUEUE_KEY);
    bench.a.request(Opcode.SEND, 2, 0, 2).to(handle, receiver.number(), QUEUE_KEY + 1);
    sender.post(bench.a.request(Opcode.SEND, 3, 0, 3).to(handle, receiver.number(), QUEUE_KEY));

    assertThat(bench.expect(bench.b, 9).length()).isEqualTo(GRH_BYTES + 3);
    for (int id = 1; id <= 3; id++) {
      bench.expect(bench.a, id);
    }
    assertThat(bench.b.poll()).isNull();
  }

  @Test
  default void aDatagramMustFitOneMtu() {
    Bench bench = bench();
    QueuePair sender = bench.datagrams(bench.a);

    bench.a.request(Opcode.SEND, 1, 0, bench.a.device.port(1).mtu() + 1);
    sender.post(bench.a.sends.to(handle(), bench.datagrams(bench.b).number(), QUEUE_KEY));

    boolean lenient = bench.shows(Difference.OVERSIZED_DATAGRAM_SUCCEEDS);
    bench.expect(bench.a, 1, lenient ? Status.SUCCESS : Status.LOCAL_LENGTH_ERROR);
  }

  @Test
  default void aDatagramNeedsADestination() {
    Bench bench = bench();
    QueuePair sender = bench.datagrams(bench.a);

    assertRefused(VerbsException.EINVAL, () -> sender.post(bench.a.request(Opcode.SEND, 1, 0, 8)));
  }

  @Test
  default void aGroupsDatagramsReachEachAttachedQueuePair() throws IOException {
    Bench bench = bench();
    // On loopback, groups are shared with every other run of this test on the host.
    Gid group = Gid.ofIpv4(0xefc00000 | ThreadLocalRandom.current().nextInt(1 << 18));
    int lid = 0xc001;
    var global = new AddressVector.Global(group, bench.a.gid().index(), 1, 0);
    var handle =
        bench.a.own(bench.a.domain.createAddressHandle(new AddressVector(1, lid, 0, global)));
    QueuePair sender = bench.datagrams(bench.a);
    QueuePair staying = bench.datagrams(bench.b);
    QueuePair leaving = bench.datagrams(bench.b);
    for (QueuePair member : new QueuePair[] {staying, leaving}) {
      bench.b.receive(member.number(), 0, 100);
      member.post(bench.b.receive(member.number(), 0, 100));
      member.attach(group, lid);
    }

    try (DatagramChannel socket = DatagramChannel.open(StandardProtocolFamily.INET)) {
      if (bench.shows(Difference.MULTICAST_NEEDS_A_SOCKET)) {
        var device = NetworkInterface.getByInetAddress(bench.b.gid().gid().toInetAddress());
        socket.join(group.toInetAddress(), device);
      }
      sender.post(bench.a.request(Opcode.SEND, 1, 0, 1).to(handle, QueuePair.MULTICAST, QUEUE_KEY));
      assertThat(new long[] {bench.next(bench.b).id(), bench.next(bench.b).id()})
          .containsExactlyInAnyOrder(staying.number(), leaving.number());
      assertRefused(VerbsException.EBUSY, leaving::close);

      leaving.detach(group, lid);
      sender.post(bench.a.request(Opcode.SEND, 2, 0, 2).to(handle, QueuePair.MULTICAST, QUEUE_KEY));
      assertThat(bench.expect(bench.b, staying.number()))
          .returns(GRH_BYTES + 2, Done::length)
          .returns(true, Done::hasGrh);
      assertThat(bench.b.poll()).isNull();
      staying.detach(group, lid);
    }
  }

  private AddressHandle handle() {
    End a = bench().a;
    return a.own(a.domain.createAddressHandle(a.pathTo(bench().b)));
  }
}
