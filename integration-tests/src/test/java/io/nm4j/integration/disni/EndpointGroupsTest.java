package io.nm4j.integration.disni;

import static io.nm4j.integration.disni.GroupKind.next;
import static io.nm4j.integration.disni.Requests.buffer;
import static io.nm4j.integration.disni.Requests.receive;
import static io.nm4j.integration.disni.Requests.remote;
import static io.nm4j.integration.disni.Requests.signalled;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.ibm.disni.RdmaEndpoint;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.IbvWC.IbvWcOpcode;
import com.ibm.disni.verbs.IbvWC.IbvWcStatus;
import com.ibm.disni.verbs.SVCPostSend;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("guest")
class EndpointGroupsTest {
  private static final int BYTES = 20_000;

  @AutoClose private final Fixture fixture = new Fixture();
  private final ByteBuffer clientMemory = random(1);
  private final ByteBuffer serverMemory = random(2);
  private RdmaEndpoint client;
  private RdmaEndpoint server;
  private IbvMr clientRegion;
  private IbvMr serverRegion;

  @ParameterizedTest
  @EnumSource
  void sendsArriveAndAPreparedCallCanBeChanged(GroupKind style) throws Exception {
    connect(style);
    assertThat(client.getDstAddr()).isEqualTo(server.getSrcAddr());
    assertThat(client.getPd()).isNotSameAs(server.getPd());
    IbvSendWR gather =
        signalled(
            IbvSendWR.IBV_WR_SEND_WITH_IMM,
            buffer(clientRegion, 0, 100),
            buffer(clientRegion, 100, 0));
    gather.setImm_data(0x01020304);
    SVCPostSend send = client.postSend(List.of(gather));

    for (int length : new int[] {0, 1, 9_000}) {
      server.postRecv(receive(length, buffer(serverRegion, 0, BYTES))).execute().free();
      send.getWrMod(0).setWr_id(length + 1);
      send.getWrMod(0).getSgeMod(1).setLength(length);
      send.execute();

      assertThat(succeeded(client, IbvWcOpcode.IBV_WC_SEND).getWr_id()).isEqualTo(length + 1);
      IbvWC received = succeeded(server, IbvWcOpcode.IBV_WC_RECV);
      assertThat(received.getWr_id()).isEqualTo(length);
      assertThat(received.getByte_len()).isEqualTo(100 + length);
      assertThat(received.getImm_data()).isEqualTo(0x01020304);
      assertThat(serverMemory.slice(0, 100 + length)).isEqualTo(random(1).slice(0, 100 + length));
    }
  }

  @ParameterizedTest
  @EnumSource
  void readsWritesAndAtomicsReachThePeersMemory(GroupKind style) throws Exception {
    connect(style);

    client.postSend(List.of(whole(IbvSendWR.IBV_WR_RDMA_READ))).execute();
    succeeded(client, IbvWcOpcode.IBV_WC_RDMA_READ);
    assertThat(clientMemory).isEqualTo(random(2));

    clientMemory.put(0, random(3), 0, BYTES);
    client.postSend(List.of(whole(IbvSendWR.IBV_WR_RDMA_WRITE))).execute();
    succeeded(client, IbvWcOpcode.IBV_WC_RDMA_WRITE);
    assertThat(serverMemory).isEqualTo(random(3));

    serverMemory.putLong(0, Long.reverseBytes(40));
    int access = IbvMr.IBV_ACCESS_LOCAL_WRITE | IbvMr.IBV_ACCESS_REMOTE_ATOMIC;
    IbvMr counter = server.getPd().regMr(serverRegion.getAddr(), 8, access).execute().getMr();
    IbvSendWR add = signalled(IbvSendWR.IBV_WR_ATOMIC_FETCH_AND_ADD, buffer(clientRegion, 0, 8));
    add.getAtomic().setRemote_addr(counter.getAddr());
    add.getAtomic().setRkey(counter.getRkey());
    add.getAtomic().setCompare_add(2);
    client.postSend(List.of(add)).execute();
    succeeded(client, IbvWcOpcode.IBV_WC_FETCH_ADD);
    assertThat(Long.reverseBytes(serverMemory.getLong(0))).isEqualTo(42);

    server.deregisterMemory(counter);
    SVCPostSend stale = client.postSend(List.of(whole(IbvSendWR.IBV_WR_RDMA_READ)));
    stale.getWrMod(0).getRdmaMod().setRkey(counter.getRkey());
    stale.execute();
    assertThat(IbvWcStatus.valueOf(next(client).getStatus()))
        .isEqualTo(IbvWcStatus.IBV_WC_REM_ACCESS_ERR);
  }

  @ParameterizedTest
  @EnumSource
  void closingTellsThePeerAndFreesEveryDescriptor(GroupKind style) throws Exception {
    // The first connection opens the devices, which stay open.
    connect(style);
    fixture.close();
    int before = new File("/proc/self/fd").list().length;
    connect(style);
    SVCPostSend send = client.postSend(List.of(whole(IbvSendWR.IBV_WR_RDMA_WRITE)));

    client.close();
    await().atMost(Fixture.LIMIT).until(server::isClosed);
    assertThatThrownBy(send::execute)
        .isInstanceOf(IOException.class)
        .hasMessageContaining("closed");
    fixture.close();
    assertThat(new File("/proc/self/fd").list()).hasSizeLessThanOrEqualTo(before);
  }

  private void connect(GroupKind style) throws Exception {
    var link = Fixture.link(style.group(fixture), style.group(fixture));
    client = link.client();
    server = link.server();
    clientRegion = client.registerMemory(clientMemory).execute().free().getMr();
    serverRegion = server.registerMemory(serverMemory).execute().free().getMr();
    fixture.onClose(() -> client.deregisterMemory(clientRegion));
    fixture.onClose(() -> server.deregisterMemory(serverRegion));
  }

  private IbvSendWR whole(int opcode) {
    return remote(
        opcode, buffer(clientRegion, 0, BYTES), serverRegion.getAddr(), serverRegion.getRkey());
  }

  private static IbvWC succeeded(RdmaEndpoint endpoint, IbvWcOpcode opcode) throws Exception {
    IbvWC completion = next(endpoint);
    assertThat(IbvWcStatus.valueOf(completion.getStatus())).isEqualTo(IbvWcStatus.IBV_WC_SUCCESS);
    assertThat(IbvWcOpcode.valueOf(completion.getOpcode())).isEqualTo(opcode);
    return completion;
  }

  private static ByteBuffer random(int seed) {
    byte[] bytes = new byte[BYTES];
    new Random(seed).nextBytes(bytes);
    return ByteBuffer.allocateDirect(BYTES).put(0, bytes);
  }
}
