package io.nm4j.integration.verbs;

import static io.nm4j.integration.verbs.Fixture.MTU;
import static io.nm4j.verbs.QueuePair.Type.RC;
import static io.nm4j.verbs.QueuePair.Type.UC;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.softhca.Profile;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Has tshark read what two software HCAs say to each other. They talk through a socket of the
 * test's, which records each datagram, so capturing needs no privilege.
 */
@Tag("full")
class CaptureTest {
  @TempDir Path folder;
  private final List<String> dump = new ArrayList<>();
  private Fixture fixture;
  private DatagramChannel relay;

  @Test
  void tsharkDecodesTheTrafficAsInfiniband() throws Exception {
    try (Fixture opened = SoftHcaConformanceTest.loopback(Profile.ROCE);
        DatagramChannel socket = DatagramChannel.open(StandardProtocolFamily.INET)) {
      fixture = opened;
      relay = socket;
      relay
          .bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0))
          .configureBlocking(false);
      talk();
    }

    // Opcode, destination QP, PSN, then DMA length, syndrome, addend and source QP where present.
    assertThat(decode())
        .containsExactly(
            "0 0x000003 16777213", // RC SEND First, Middle, Last
            "1 0x000003 16777214",
            "2 0x000003 16777215",
            "17 0x000002 16777215 31", // Acknowledge
            "10 0x000003 0 100", // RDMA WRITE Only, after the PSN wraps
            "17 0x000002 0 31",
            "12 0x000003 1 1025", // RDMA READ request, and responses First and Last
            "13 0x000002 1 31",
            "15 0x000002 2 31",
            "20 0x000003 3 42", // FetchAdd, and its Atomic Acknowledge
            "18 0x000002 3 31",
            "4 0x000003 4", // SEND Only, with no receive: RNR NAK with timer 14
            "17 0x000002 4 46",
            "36 0x000004 16777213", // UC SEND Only
            "100 0x000005 16777213 0x00000004"); // UD SEND Only
  }

  private void talk() {
    End a = fixture.a;
    End b = fixture.b;
    var path = AddressVector.toGid(1, 1, Gid.ofIpv4(0x7f010000 | relay.socket().getLocalPort()));
    // With no timeout, a slow machine cannot add retransmissions to the capture.
    fixture.attributes.put(Attribute.TIMEOUT, 0);
    fixture.attributes.put(Attribute.RNR_RETRY, 0);
    b.queuePair(RC);

    Fixture.Connection reliable = connect(RC, path);
    reliable.b().post(b.receive(1, 0, 3 * MTU));
    reliable.a().post(a.request(Opcode.SEND, 1, 0, 3 * MTU));
    expect(a, Status.SUCCESS);
    expect(b, Status.SUCCESS);
    reliable.a().post(a.request(Opcode.WRITE, 2, 0, 100, b, 0));
    expect(a, Status.SUCCESS);
    reliable.a().post(a.request(Opcode.READ, 3, 0, MTU + 1, b, 0));
    expect(a, Status.SUCCESS);
    reliable.a().post(a.request(Opcode.FETCH_AND_ADD, 4, 0, 8, b, 0).operands(42, 0));
    expect(a, Status.SUCCESS);
    reliable.a().post(a.request(Opcode.SEND, 5, 0, 100));
    expect(a, Status.RNR_RETRY_EXCEEDED);

    Fixture.Connection unreliable = connect(UC, path);
    unreliable.b().post(b.receive(6, 0, 100));
    unreliable.a().post(a.request(Opcode.SEND, 6, 0, 100));
    expect(b, Status.SUCCESS);

    QueuePair receiver = fixture.datagrams(b);
    receiver.post(b.receive(7, 0, 200));
    var handle = a.own(a.domain.createAddressHandle(path));
    fixture
        .datagrams(a)
        .post(a.request(Opcode.SEND, 7, 0, 100).to(handle, receiver.number(), Fixture.QUEUE_KEY));
    expect(b, Status.SUCCESS);
  }

  private Fixture.Connection connect(QueuePair.Type type, AddressVector path) {
    var connection = new Fixture.Connection(fixture.a.queuePair(type), fixture.b.queuePair(type));
    fixture.start(type, connection.a(), path, connection.b().number());
    fixture.start(type, connection.b(), path, connection.a().number());
    return connection;
  }

  private void expect(End end, Status status) {
    End.Done done =
        fixture.await(
            "a completion",
            () -> {
              forward();
              return end.poll();
            });
    assertThat(done.status()).isEqualTo(status);
  }

  private void forward() {
    ByteBuffer datagram = ByteBuffer.allocate(8192);
    try {
      if (relay.receive(datagram) instanceof InetSocketAddress from) {
        dump.add(
            "0000 "
                + HexFormat.ofDelimiter(" ").formatHex(datagram.array(), 0, datagram.position()));
        boolean fromA = from.equals(LoopbackTest.socketOf(fixture.a));
        relay.send(datagram.flip(), LoopbackTest.socketOf(fromA ? fixture.b : fixture.a));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<String> decode() throws Exception {
    Files.write(folder.resolve("dump"), dump);
    run("text2pcap -q -u 4791,4791 dump capture");
    return run(
            "tshark -n -r capture -Y infiniband&&!_ws.malformed -T fields -e infiniband.bth.opcode"
                + " -e infiniband.bth.destqp -e infiniband.bth.psn -e infiniband.reth.dmalen"
                + " -e infiniband.aeth.syndrome -e infiniband.atomiceth.swapdt"
                + " -e infiniband.deth.srcqp")
        .stream()
        .map(line -> line.strip().replaceAll("\\s+", " "))
        .toList();
  }

  private List<String> run(String command) throws Exception {
    Path out = folder.resolve("out");
    Path errors = folder.resolve("errors");
    Process process =
        new ProcessBuilder(command.split(" ", -1))
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(errors.toFile())
            .start();
    int status = process.waitFor();
    assertThat(status).as(Files.readString(errors)).isZero();
    return Files.readAllLines(out);
  }
}
