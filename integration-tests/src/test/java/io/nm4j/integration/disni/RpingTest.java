package io.nm4j.integration.disni;

import static io.nm4j.integration.disni.Fixture.LIMIT;
import static io.nm4j.integration.disni.Requests.buffer;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.ibm.disni.RdmaActiveEndpointGroup;
import com.ibm.disni.RdmaServerEndpoint;
import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaConnParam;
import com.ibm.disni.verbs.RdmaEventChannel;
import com.ibm.disni.verbs.SVCPollCq;
import io.nm4j.disni.ReactiveEndpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/**
 * Talks to rdma-core's rping. In one ping its client names a source, which the server reads, and
 * then a sink, to which the server writes the same bytes. The server answers each with 16 bytes.
 *
 * <pre>
 * | address (8) | key (4) | length (4) |   big-endian
 * </pre>
 */
@Tag("guest")
class RpingTest {
  private static final int NOTE = 16;
  private static final int PING = 64;
  private static final int PINGS = 5;
  private static final int WAIT = (int) LIMIT.toMillis();

  @AutoClose private final Fixture fixture = new Fixture();

  @Test
  void aReactiveEndpointServesRpingsClient() throws Exception {
    var group = fixture.own(new RdmaActiveEndpointGroup<Server>(1000, false, 8, 1, 64));
    group.init((id, serverSide) -> new Server(group, id, serverSide));
    RdmaServerEndpoint<Server> listener = Fixture.listen(group);
    Future<Server> accepted = Fixture.inBackground(listener::accept);

    String command =
        "rping -c -V -v -I 192.0.2.2 -a 192.0.2.1 -p %d -S %d -C %d"
            .formatted(Fixture.addressOf(listener).getPort(), PING, PINGS);
    Fixture.Program rping = fixture.start(command.split(" ", -1));
    Server server = Fixture.result(accepted);
    long notes =
        server
            .receive()
            .index()
            .concatMap(
                note ->
                    server
                        .transfer(note.getT1() % 2 == 0, ByteBuffer.wrap(note.getT2()))
                        // rping may disconnect before its device has acknowledged the last answer.
                        .then(server.send(new byte[NOTE]).onErrorComplete())
                        .thenReturn(note))
            .count()
            .block(LIMIT);

    assertThat(rping.exitStatus()).as(rping.output()).isZero();
    assertThat(notes).isEqualTo(2 * PINGS);
    assertThat(rping.output()).contains("ping data: rdma-ping-4: ").doesNotContain("mismatch");
  }

  @Test
  void thePlainVerbsPingRpingsServer() throws Exception {
    Fixture.Program rping = fixture.start("rping -s -v -a 192.0.2.1 -p 7174 -S 64".split(" ", -1));
    await()
        .atMost(LIMIT)
        .until(
            () -> {
              Fixture.Program ids = fixture.start("rdma", "resource", "show", "cm_id");
              return ids.exitStatus() == 0 && ids.output().matches("(?s).*LISTEN.*:7174.*");
            });

    RdmaEventChannel events = RdmaEventChannel.createEventChannel();
    RdmaCmId id = events.createId(RdmaCm.RDMA_PS_TCP);
    id.resolveAddr(
        new InetSocketAddress(Fixture.RXE1, 0), new InetSocketAddress(Fixture.RXE0, 7174), WAIT);
    expect(events, EventType.RDMA_CM_EVENT_ADDR_RESOLVED);
    id.resolveRoute(WAIT);
    expect(events, EventType.RDMA_CM_EVENT_ROUTE_RESOLVED);
    IbvPd domain = id.getVerbs().allocPd();
    IbvCompChannel channel = id.getVerbs().createCompChannel();
    IbvCQ completions = id.getVerbs().createCQ(channel, 8, 0);
    IbvQPInitAttr attributes = new IbvQPInitAttr();
    attributes.setQp_type(IbvQP.IBV_QPT_RC);
    attributes.setSend_cq(completions);
    attributes.setRecv_cq(completions);
    attributes.cap().setMax_send_wr(4);
    attributes.cap().setMax_recv_wr(4);
    IbvQP pair = id.createQP(domain, attributes);
    RdmaConnParam parameters = new RdmaConnParam();
    parameters.setRetry_count((byte) 6);
    id.connect(parameters);
    expect(events, EventType.RDMA_CM_EVENT_ESTABLISHED);

    // The source, the sink, our note and the server's answer.
    ByteBuffer memory = ByteBuffer.allocateDirect(4 * PING);
    int access =
        IbvMr.IBV_ACCESS_LOCAL_WRITE | IbvMr.IBV_ACCESS_REMOTE_WRITE | IbvMr.IBV_ACCESS_REMOTE_READ;
    IbvMr region = domain.regMr(memory, access).execute().getMr();
    IbvSendWR note = Requests.signalled(IbvSendWR.IBV_WR_SEND, buffer(region, 2 * PING, NOTE));
    for (int ping = 0; ping < PINGS; ping++) {
      memory.put(0, ("from Java " + ping).getBytes(US_ASCII));
      for (int offset : new int[] {0, PING}) {
        memory
            .slice(2 * PING, NOTE)
            .putLong(region.getAddr() + offset)
            .putInt(region.getRkey())
            .putInt(PING);
        pair.postRecv(Requests.receive(0, buffer(region, 3 * PING, NOTE)), null).execute();
        pair.postSend(List.of(note), null).execute();
        awaitSuccess(channel, completions);
        awaitSuccess(channel, completions);
      }
      assertThat(memory.slice(PING, PING)).isEqualTo(memory.slice(0, PING));
    }

    assertThat(id.disconnect()).isZero();
    expect(events, EventType.RDMA_CM_EVENT_DISCONNECTED);
    id.destroyEp();
    region.deregMr().execute();
    channel.destroyCompChannel();
    completions.destroyCQ();
    domain.deallocPd();
    events.destroyEventChannel();
    // Its status is that of a server whose client has left, which differs between releases.
    rping.exitStatus();
    assertThat(rping.output()).contains("server ping data: from Java 4");
  }

  @SuppressWarnings("EnumOrdinal") // DiSNI names an event by its ordinal.
  private static void expect(RdmaEventChannel events, EventType type) throws IOException {
    assertThat(EventType.values()[events.getCmEvent(WAIT).getEvent()]).isEqualTo(type);
  }

  private static void awaitSuccess(IbvCompChannel channel, IbvCQ completions) throws IOException {
    IbvWC[] one = {new IbvWC()};
    SVCPollCq poll = completions.poll(one, 1);
    completions.reqNotification(false).execute();
    while (poll.execute().getPolls() == 0) {
      assertThat(channel.getCqEvent(completions, WAIT)).isTrue();
      completions.ackEvents(1);
      completions.reqNotification(false).execute();
    }
    assertThat(one[0].getStatus()).isZero();
  }

  /** Half moved over: its messages are reactive, and its reads and writes are DiSNI's. */
  private static final class Server extends ReactiveEndpoint {
    private IbvMr region;
    private volatile CompletableFuture<Integer> status;

    Server(RdmaActiveEndpointGroup<Server> group, RdmaCmId id, boolean serverSide)
        throws IOException {
      super(group, id, serverSide, 4, NOTE);
    }

    @Override
    protected synchronized void init() throws IOException {
      super.init();
      region = registerMemory(ByteBuffer.allocateDirect(PING)).execute().getMr();
    }

    Mono<Integer> transfer(boolean read, ByteBuffer note) {
      IbvSendWR request =
          Requests.remote(
              read ? IbvSendWR.IBV_WR_RDMA_READ : IbvSendWR.IBV_WR_RDMA_WRITE,
              buffer(region, 0, note.getInt(12)),
              note.getLong(0),
              note.getInt(8));
      return Mono.fromCallable(
              () -> {
                status = new CompletableFuture<>();
                return postSend(List.of(request)).execute();
              })
          .then(Mono.fromFuture(() -> status))
          .doOnNext(code -> assertThat(code).isZero());
    }

    @Override
    protected void onCompletion(IbvWC completion) {
      status.complete(completion.getStatus());
    }
  }
}
