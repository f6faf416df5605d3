package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Gate;
import io.nm4j.GateClosedException;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import io.nm4j.core.wire.Contact;
import io.nm4j.integration.contract.Cluster.Pair;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Closing loses no completed send, answers every subscriber, and gives everything back. */
public interface ClosingContract extends Contract {
  @Test
  default void completedSendsOutliveTheSendersNodeAndThenTheStreamCompletes() {
    Pair pair = cluster().pair();
    await(pair.toB().send(TAG, Payloads.stream(1_000, _ -> 200)));
    pair.a().close();

    assertThat(await(Payloads.checked(pair.toA().receive(TAG), _ -> 200).count())).isEqualTo(1_000);
  }

  @Test
  default void aClosedGateStaysClosedAndANewOneTakesItsPlace() {
    Pair pair = cluster().pair();
    pair.toB().close();
    await(pair.toA().receive(TAG).then());
    assertThatThrownBy(() -> await(pair.toB().send(TAG, new byte[1])))
        .isInstanceOf(GateClosedException.class);

    Gate again = pair.a().gate(pair.b().url());
    await(again.send(TAG, Payloads.of(0, 9)));

    assertThat(again).isNotSameAs(pair.toB());
    await(Payloads.expect(pair.b().receive(TAG), 1, _ -> 9));
  }

  @Test
  default void aNodeThatHasClosedCannotBeReached() {
    Node gone = cluster().node();
    NodeUrl url = gone.url();
    gone.close();
    Gate gate = cluster().node("peer.timeout=2s").gate(url);

    assertThatThrownBy(() -> await(gate.send(TAG, new byte[1])))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining(driver());
  }

  @Test
  default void aWrongTokenGetsNoGateAndKeepsNoPeerOut() {
    Node node = cluster().node();
    Contact real = Contact.parse(node.url().encode());
    Contact guess =
        new Contact(
            real.id(), new byte[Contact.TOKEN_BYTES], Map.of(driver(), real.address(driver())));
    Gate stranger = cluster().node().gate(NodeUrl.parse(guess.encode()));

    assertThatThrownBy(() -> await(stranger.send(TAG, new byte[1])))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("token");
    await(cluster().node().gate(node.url()).send(TAG, Payloads.of(0, 9)));
    await(Payloads.expect(node.receive(TAG), 1, _ -> 9));
    assertThat(node.gates()).hasSize(1);
  }

  @Test
  default void closingAnIdleNodeTwiceLeavesNothing() {
    leavesNothing(
        pair -> {
          pair.a().close();
          pair.a().close();
        });
  }

  @Test
  default void closingUnderLoadDeliversEveryCompletedSendAndLeavesNothing() {
    leavesNothing(
        pair -> {
          AtomicInteger completed = new AtomicInteger();
          CompletableFuture<Long> received =
              Payloads.checked(pair.toA().receive(TAG), _ -> 500).count().toFuture();
          Flux.range(0, Integer.MAX_VALUE)
              .concatMap(i -> pair.toB().send(TAG, Payloads.of(i, 500)).thenReturn(i))
              .onErrorComplete(GateClosedException.class)
              .subscribeOn(Schedulers.single())
              .subscribe(_ -> completed.incrementAndGet());
          pair.toB().receive(OTHER_TAG).subscribe();
          pair.toA()
              .send(OTHER_TAG, Payloads.stream(Integer.MAX_VALUE, _ -> 100_000))
              .onErrorComplete(GateClosedException.class)
              .subscribe();
          awaitThat("the load is on", () -> completed.get() > cluster().scaled(1_000));

          pair.a().close();

          long count = await(Mono.fromFuture(received));
          awaitThat("the sender has counted them all", () -> completed.get() >= count);
          assertThat(completed).hasValue((int) count);
        });
  }

  @Test
  default void closingAfterASubscriberThrewLeavesNothing() {
    leavesNothing(
        pair -> {
          CompletableFuture<Throwable> failure = new CompletableFuture<>();
          pair.toA()
              .receive(TAG)
              .subscribe(
                  _ -> {
                    throw new IllegalStateException("the subscriber's own fault");
                  },
                  failure::complete);
          await(pair.toB().send(TAG, Payloads.stream(3, _ -> 8)));
          assertThat(await(Mono.fromFuture(failure))).hasMessageContaining("own fault");
          pair.b().close();
        });
  }

  @Test
  default void closingFromACallbackLeavesNothing() {
    leavesNothing(
        pair -> {
          CompletableFuture<Long> afterClose =
              pair.toA()
                  .receive(
                      TAG,
                      view -> {
                        pair.b().close();
                        return view.getLong(0);
                      })
                  .next()
                  .toFuture();
          await(pair.toB().send(TAG, Payloads.of(42, 8)));
          assertThat(await(Mono.fromFuture(afterClose))).isEqualTo(42);
          await(pair.b().onClose());
          await(pair.toB().onClose());
        });
  }

  @Test
  default void eachSubscriberGetsOneTerminalSignalWhileEitherNodeCloses() {
    for (int round = 0; round < cluster().scaled(3); round++) {
      Pair ours = cluster().pair();
      TerminalSignalCounter.assertOneEachWhile(ours.toB(), ours.a()::close);
      Pair theirs = cluster().pair();
      TerminalSignalCounter.assertOneEachWhile(theirs.toB(), theirs.b()::close);
    }
  }

  private void leavesNothing(Consumer<Pair> use) {
    // The first nodes of a JVM open files that it keeps, such as jars and the random device.
    cluster().pair();
    cluster().close();
    Footprint baseline = Footprint.now();

    use.accept(cluster().pair());
    cluster().close();

    awaitThat("back to " + baseline, () -> Footprint.now().isWithin(baseline));
  }
}
