package io.nm4j.integration.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.DriverContract;
import io.nm4j.integration.contract.HalfOpenContract;
import io.nm4j.integration.contract.Payloads;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.integration.contract.ProcessContract;
import io.nm4j.integration.contract.Programs;
import io.nm4j.integration.contract.ShortageContract;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class TcpContractTest extends DriverContract
    implements ProcessContract, ShortageContract, HalfOpenContract {
  /** Several such messages fit one read. */
  private static final int RENDEZVOUS_BYTES = 40_001;

  @Override
  protected Map<String, String> settings(int node) {
    return Map.of("drivers", "tcp");
  }

  @Test
  void aStreamThatFillsTheSocketOfAStoppedPeerGoesOnWhenItResumes() {
    // More credit than the kernel has buffers for.
    PeerJvm peer = cluster().peer("tag.window=128m", "gate.budget=128m");
    Node node = cluster().node();
    Gate gate = node.gate(peer.url());
    PeerJvm.echo(gate);
    peer.stop();
    var sent = gate.send(TAG, Payloads.stream(8_000, _ -> 8_001)).toFuture();
    Cluster.awaitThat("the socket is full", () -> node.counters().get("tcp.socket.full") > 0);

    peer.resume();
    peer.run(Programs.Receive.class, node.url(), 8_000, 8_001);

    assertThat(peer.readLine()).isEqualTo("received");
    Cluster.await(Mono.fromFuture(sent));
  }

  @Test
  void twoStreamsStayWholeAndInOrderForALoopOfBlockingReceives() {
    int count = 200;
    Node receiver = cluster().node();
    List<Node> senders = List.of(cluster().node(), cluster().node());
    var sent =
        Flux.fromIterable(senders)
            .flatMap(
                node ->
                    node.gate(receiver.url())
                        .send(TAG, Flux.range(0, count).map(TcpContractTest::large)))
            .then()
            .toFuture();

    byte[] target = new byte[RENDEZVOUS_BYTES];
    for (int i = 0; i < count; i++) {
      for (Node sender : senders) {
        Cluster.await(receiver.gate(sender.url()).receiveInto(TAG, MemorySegment.ofArray(target)));
        assertThat(Arrays.mismatch(target, large(i))).as("message %d", i).isEqualTo(-1);
      }
    }
    Cluster.await(Mono.fromFuture(sent));
  }

  @Test
  void sendsCompleteThoughTheReceiverStopsWithLaterMessagesAlreadyRead() {
    Node receiver = cluster().node();
    Node sender = cluster().node();
    Gate out = sender.gate(receiver.url());
    Gate in = receiver.gate(sender.url());
    var sent = IntStream.range(0, 400).mapToObj(i -> out.send(TAG, large(i)).toFuture()).toList();

    MemorySegment target = MemorySegment.ofArray(new byte[RENDEZVOUS_BYTES]);
    for (int i = 0; i < sent.size(); i++) {
      assertThat(in.receiveInto(TAG, target).block(Duration.ofMinutes(1)))
          .isEqualTo(RENDEZVOUS_BYTES);
      if (i % 25 == 24) {
        Cluster.await(Mono.fromFuture(sent.get(i)));
      }
    }
  }

  private static byte[] large(int seed) {
    byte[] message = new byte[RENDEZVOUS_BYTES];
    new SplittableRandom(seed).nextBytes(message);
    return message;
  }

  /** Untagged, so that a plain build runs it. */
  @Test
  @Override
  @SuppressWarnings("JUnitMethodInvoked")
  public void aBurstStraightAfterConnectingSurvivesAConsumerThatBlocksPastTheTimeout() {
    super.aBurstStraightAfterConnectingSurvivesAConsumerThatBlocksPastTheTimeout();
  }
}
