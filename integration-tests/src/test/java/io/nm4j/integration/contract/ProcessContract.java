package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.PeerLostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What holds when the peer is another process, which can die, stop or run out of heap. */
public interface ProcessContract extends Contract {
  @Test
  default void aSleepingReceiverGetsWhatArrivedThenLearnsOfTheDeathAndSleepsAgain() {
    PeerJvm peer = cluster().peer();
    Node node = cluster().node();
    Gate gate = node.gate(peer.url());
    Gate bystander = cluster().node().gate(node.url());
    CompletableFuture<Void> waiting = gate.receive(OTHER_TAG).then().toFuture();
    CompletableFuture<Gate> fromAnyone = node.receiveOne(OTHER_TAG).map(m -> m.source()).toFuture();
    peer.run(Programs.Send.class, node.url(), 100, 64);
    assertThat(peer.readLine()).isEqualTo("sent");
    FlowContract.assertFallsAsleep(node);

    peer.kill();

    assertLost(Mono.fromFuture(waiting));
    AtomicInteger arrived = new AtomicInteger();
    assertLost(Payloads.checked(gate.receive(TAG), _ -> 64).doOnNext(arrived::set).then());
    assertThat(arrived).hasValue(99);
    FlowContract.assertFallsAsleep(node);
    await(bystander.send(OTHER_TAG, new byte[1]));
    assertThat(await(Mono.fromFuture(fromAnyone))).isNotSameAs(gate);
  }

  @Test
  @Tag("full")
  default void aWriterThatIsStoppedAndThenKilledNeverTearsAMessage() {
    for (int size : new int[] {3_000, 1 << 20}) {
      PeerJvm peer = cluster().peer();
      Node node = cluster().node();
      Gate gate = node.gate(peer.url());
      AtomicInteger latest = new AtomicInteger();
      CompletableFuture<Void> received =
          Payloads.checked(gate.receive(TAG), _ -> size).doOnNext(latest::set).then().toFuture();
      peer.run(Programs.Send.class, node.url(), Integer.MAX_VALUE, size);
      for (int stops = 0; stops < 5; stops++) {
        peer.resume();
        int before = latest.get();
        awaitThat("more has come", () -> latest.get() > before + 2 || received.isDone());
        peer.stop();
      }
      assertThat(received).isNotDone();

      peer.kill();

      assertLost(Mono.fromFuture(received));
    }
  }

  @Test
  default void pendingSendsFailAndEachSubscriberGetsOneTerminalSignalWhenThePeerDies() {
    PeerJvm peer = cluster().peer();
    Gate gate = cluster().node().gate(peer.url());
    PeerJvm.echo(gate);
    CompletableFuture<Void> large = gate.send(-7, new byte[1 << 20]).toFuture();
    CompletableFuture<Void> endless =
        gate.send(-8, Payloads.stream(Integer.MAX_VALUE, _ -> 1000)).toFuture();

    TerminalSignalCounter.assertOneEachWhile(gate, peer::kill);

    assertLost(Mono.fromFuture(large));
    assertLost(Mono.fromFuture(endless));
    assertLost(gate.send(TAG, new byte[1]));
  }

  @Test
  default void tenMillionUnwantedMessagesWaitOutsideASmallHeapAndThenAllArrive() {
    int count = cluster().scaled(10_000_000);
    PeerJvm peer = cluster().peer(List.of(), List.of("-Xmx64m", "-XX:+ExitOnOutOfMemoryError"));
    Node node = cluster().node();
    Gate gate = node.gate(peer.url());
    PeerJvm.echo(gate);
    AtomicLong produced = new AtomicLong();
    Flux<byte[]> flood = Payloads.stream(count, _ -> 16).doOnNext(_ -> produced.addAndGet(1));
    CompletableFuture<Void> sent = gate.send(TAG, flood).toFuture();

    awaitThat(
        "the flood stands still",
        () -> {
          long before = produced.get();
          PeerJvm.echo(gate);
          Cluster.pause(Duration.ofMillis(50));
          return before > 0 && produced.get() == before;
        });
    assertThat(produced).hasValueLessThan(20_000);
    peer.run(Programs.Receive.class, node.url(), count, 16);

    assertThat(peer.readLine()).isEqualTo("received");
    await(Mono.fromFuture(sent));
  }

  private static void assertLost(Mono<?> operation) {
    assertThatThrownBy(() -> await(operation)).isInstanceOf(PeerLostException.class);
  }
}
