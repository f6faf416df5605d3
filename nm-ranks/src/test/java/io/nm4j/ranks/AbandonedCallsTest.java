package io.nm4j.ranks;

import static io.nm4j.ranks.LocalJob.PATIENCE;
import static io.nm4j.ranks.World.NO_RANK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.GateClosedException;
import io.nm4j.bridge.NodeAccess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;

/** A cancelled call leaves no partner waiting, and no message behind. */
class AbandonedCallsTest {
  private static final byte[] SHORT = {7};
  private static final byte[] EAGER = new byte[10_000];
  private static final byte[] LONG = new byte[100_000];

  private final LocalJob job = new LocalJob(2);
  private final World zero = job.world(0);
  private final World one = job.world(1);

  @AfterEach
  void close() {
    job.close();
  }

  @Test
  void aRankWhoseSplitIsCancelledHasLeftTheNewWorld() {
    // Rank 1 sends its entry, and its engine then stands still until rank 0 has the new world.
    var abandoned = one.split(0, 0).toFuture();
    var created = new CompletableFuture<World>();
    one.gate(0).send(9, SHORT).then(one.gate(0).flush()).block(PATIENCE);
    var paused = new CompletableFuture<Boolean>();
    NodeAccess.engine(one.node())
        .executor()
        .submit(
            () -> {
              paused.complete(true);
              created.exceptionally(_ -> null).join();
              abandoned.cancel(false);
            });
    paused.join();
    zero.split(0, 0).subscribe(created::complete, created::completeExceptionally);

    try (World half = created.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join()) {
      assertThatThrownBy(() -> half.barrier().block(PATIENCE))
          .isInstanceOf(GateClosedException.class)
          .hasMessageContaining("rank 1 left");
    }
  }

  @Test
  void aCancelledSendReceiveFailsPartnersThatWait() {
    var sending = zero.sendReceive(LONG, 1, NO_RANK).toFuture();
    var receiving = zero.sendReceive(SHORT, NO_RANK, 1).toFuture();
    barrier();
    cancel(one.sendReceive(SHORT, 0, 0));

    assertCancelledByOne(sending);
    assertCancelledByOne(receiving);
    assertNextPairMatches();
  }

  @Test
  void aCancelledSendReceiveFailsPartnersThatCallLater() {
    var offered = one.sendReceive(LONG, 0, 0).toFuture();
    barrier();
    offered.cancel(true);
    barrier();

    assertCancelledByOne(zero.sendReceive(LONG, 1, NO_RANK).toFuture());
    assertCancelledByOne(zero.sendReceive(SHORT, NO_RANK, 1).toFuture());
    assertNextPairMatches();
  }

  @Test
  void aPartnerFailsOnACancelThatIsNoLongerInEitherHistory() {
    for (int i = 0; i < 1100; i++) {
      cancel(one.sendReceive(SHORT, 0, NO_RANK));
    }
    barrier();

    assertCancelledByOne(zero.sendReceive(SHORT, NO_RANK, 1).toFuture());
  }

  @Test
  void aHalfThatWasDoneBeforeTheCancelStillCounts() {
    var halfDone = one.sendReceive(SHORT, 0, 0).toFuture();
    barrier();
    barrier();
    halfDone.cancel(true);
    barrier();

    assertThat(zero.sendReceive(SHORT, NO_RANK, 1).block(PATIENCE)).isEqualTo(SHORT);
    assertThatThrownBy(() -> zero.sendReceive(LONG, 1, NO_RANK).block(PATIENCE))
        .isInstanceOf(CollectiveException.class);
  }

  @Test
  void thePayloadsOfCancelledCallsAreDropped() {
    for (int i = 0; i < 5; i++) {
      zero.broadcast(EAGER, 0).block(PATIENCE);
      zero.sendReceive(EAGER, 1, NO_RANK).block(PATIENCE);
      cancel(one.broadcast(null, 0));
      cancel(one.sendReceive(SHORT, NO_RANK, 0));
      barrier();
    }
    assertNothingWaitsOnOne();
  }

  @Test
  void whatComesForAClosedWorldIsDropped() {
    List<World> split = job.run(world -> world.split(0, 0).block());
    split.get(0).broadcast(EAGER, 0).block(PATIENCE);
    barrier();
    split.get(1).close();
    barrier();
    split.get(0).broadcast(EAGER, 0).block(PATIENCE);
    barrier();
    assertNothingWaitsOnOne();
  }

  private void barrier() {
    Mono.when(zero.barrier(), one.barrier()).block(PATIENCE);
  }

  private void assertNextPairMatches() {
    var answer = one.sendReceive(EAGER, 0, 0).toFuture();
    assertThat(zero.sendReceive(SHORT, 1, 1).block(PATIENCE)).isEqualTo(EAGER);
    assertThat(answer).succeedsWithin(PATIENCE).isEqualTo(SHORT);
  }

  private void assertNothingWaitsOnOne() {
    Mono.fromSupplier(() -> one.node().counters().get("messages.waiting"))
        .filter(waiting -> waiting == 0)
        .repeatWhenEmpty(tries -> tries.delayElements(Duration.ofMillis(5)))
        .block(PATIENCE);
  }

  private static void assertCancelledByOne(Future<?> call) {
    assertThat(call)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(CollectiveException.class)
        .withMessageContaining("rank 1 cancelled sendReceive()");
  }

  /** Cancels the call before it has sent or received anything. */
  private static void cancel(Mono<byte[]> call) {
    var subscriber = new BaseSubscriber<byte[]>() {};
    subscriber.cancel();
    call.subscribe(subscriber);
  }
}
