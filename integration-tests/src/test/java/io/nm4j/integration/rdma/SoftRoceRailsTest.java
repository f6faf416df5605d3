package io.nm4j.integration.rdma;

import static io.nm4j.integration.rdma.Guest.PATIENCE;
import static io.nm4j.integration.rdma.Guest.sh;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeEvent;
import io.nm4j.Rail;
import io.nm4j.RegisteredBuffer;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One node has rxe0 and rxe2, and the other rxe1 and rxe3. Both also have TCP on loopback. */
@Tag("guest")
class SoftRoceRailsTest {
  private static final int MESSAGE = 256 << 10;
  private static final int DISTINCT_MESSAGES = 1024;

  private final AtomicInteger arrived = new AtomicInteger();
  private final List<NodeEvent.Kind> events = new CopyOnWriteArrayList<>();
  private volatile boolean stop;
  private CompletableFuture<Void> stream;

  @BeforeAll
  static void addDevices() throws Exception {
    sh(
        """
        ip link add net2 type veth peer name net3
        for n in 2 3; do
          sysctl -qw net.ipv4.conf.net$n.accept_local=1
          ip address add 198.51.100.$((n - 1))/24 dev net$n
          ip link set net$n mtu 4200 up
        done
        for n in 2 3; do
          ip route add 198.51.100.$((4 - n)) dev net$n table $((10 + n))
          ip rule add pref 10 iif lo from 198.51.100.$((n - 1)) lookup $((10 + n))
          rdma link add rxe$n type rxe netdev net$n
        done
        """);
  }

  @AfterAll
  static void removeDevices() throws Exception {
    bringUp(0);
    sh(
        """
        for n in 2 3; do rdma link delete rxe$n; ip rule del lookup $((10 + n)); done
        ip link del net2
        """);
  }

  @Test
  void aStreamOutlivesEitherLinkAndThenBoth() throws Exception {
    try (Node one = open("rxe0,rxe2");
        Node two = open("rxe1,rxe3");
        RegisteredBuffer source = one.allocate(MESSAGE + DISTINCT_MESSAGES);
        RegisteredBuffer target = two.allocate(MESSAGE)) {
      one.events().subscribe(event -> events.add(event.kind()));
      source.segment().copyFrom(MemorySegment.ofArray(Guest.pattern(MESSAGE + DISTINCT_MESSAGES)));
      Gate out = one.gate(two.url());
      Gate in = two.gate(one.url());
      startStream(out, in, source.segment(), target.segment());
      awaitRdmaRails(in, 2);

      for (int link : new int[] {0, 2}) {
        sh("ip link set net" + link + " down");
        awaitRdmaRails(in, 1);
        bringUp(link);
        awaitRdmaRails(in, 2);
      }
      assertThat(events).doesNotContain(NodeEvent.Kind.FALLBACK);

      sh("ip link set net0 down; ip link set net2 down");
      awaitRdmaRails(in, 0);
      assertThat(List.of(out.driver(), in.driver())).containsOnly("tcp");
      assertThat(events).contains(NodeEvent.Kind.FALLBACK);

      bringUp(0);
      awaitRdmaRails(in, 1);
      awaitInStream(() -> out.driver().equals("ibverbs") && in.driver().equals("ibverbs"));

      stop = true;
      assertThat(stream).succeedsWithin(PATIENCE);
      assertThat(events).doesNotContain(NodeEvent.Kind.LOST);
    }
  }

  private static Node open(String devices) {
    return Node.open(
        NodeConfig.defaults()
            .with("drivers", "ibverbs,tcp")
            .with("ib.device", devices)
            .with("peer.timeout", "30s"));
  }

  /** A route goes down with its interface, and does not return with it. */
  private static void bringUp(int link) throws Exception {
    String peer = link == 0 ? "192.0.2.2" : "198.51.100.2";
    sh(
        "ip link set net%1$d up; ip route replace %2$s dev net%1$d table %3$d"
            .formatted(link, peer, 10 + link));
  }

  private void startStream(Gate out, Gate in, MemorySegment source, MemorySegment target) {
    stream =
        Flux.range(0, Integer.MAX_VALUE)
            .takeWhile(_ -> !stop)
            .map(number -> source.asSlice(number % DISTINCT_MESSAGES, MESSAGE))
            .concatMap(
                message ->
                    Mono.when(out.send(1, message), in.receiveInto(1, target))
                        .doOnSuccess(
                            _ -> {
                              assertThat(target.mismatch(message)).isEqualTo(-1);
                              arrived.incrementAndGet();
                            }))
            .then()
            .toFuture();
  }

  /** Waits until so many RDMA rails are active, and each has then carried whole messages' worth. */
  private void awaitRdmaRails(Gate gate, int count) {
    awaitInStream(() -> activeRdmaRails(gate).size() == count);
    for (Rail before : activeRdmaRails(gate)) {
      awaitInStream(
          () ->
              activeRdmaRails(gate).stream()
                  .filter(rail -> rail.localAddress().equals(before.localAddress()))
                  .anyMatch(rail -> rail.bytesReceived() > before.bytesReceived() + 2 * MESSAGE));
    }
    int before = arrived.get();
    awaitInStream(() -> arrived.get() > before + 4);
    System.out.println(gate.rails());
  }

  private void awaitInStream(Callable<Boolean> condition) {
    await().atMost(PATIENCE).until(() -> stream.isDone() || condition.call());
    assertThat(stream).isNotDone();
  }

  private static List<Rail> activeRdmaRails(Gate gate) {
    return gate.rails().stream()
        .filter(rail -> rail.driver().equals("ibverbs") && rail.state() == Rail.State.ACTIVE)
        .toList();
  }
}
