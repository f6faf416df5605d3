package io.nm4j.integration.rdma;

import static io.nm4j.integration.rdma.Guest.PATIENCE;
import static io.nm4j.integration.rdma.Guest.counter;
import static io.nm4j.integration.rdma.Guest.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.PeerLostException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** What is particular to RDMA, between two nodes of this process. */
@Tag("guest")
class SoftRoceTrafficTest {
  @Test
  void loneMessagesGoInlineAndFewAreSignalled() {
    try (Node one = Node.open(Guest.on("rxe0"));
        Node two = Node.open(Guest.on("rxe1"))) {
      Gate out = one.gate(two.url());
      Gate in = two.gate(one.url());

      for (int i = 0; i < 500; i++) {
        out.send(1, pattern(8)).block(PATIENCE);
        in.receiveOne(1).block(PATIENCE);
      }

      report("500 lone messages", one);
      long sends = counter(one, "ibverbs.sends");
      assertThat(sends).isGreaterThanOrEqualTo(500);
      assertThat(counter(one, "ibverbs.sends.completions")).isLessThan(sends / 8);
      // The node may send an acknowledgement between the reads of the two counters.
      await()
          .atMost(PATIENCE)
          .untilAsserted(
              () ->
                  assertThat(counter(one, "ibverbs.sends.inline"))
                      .isEqualTo(counter(one, "ibverbs.sends")));
    }
  }

  @Test
  void aStreamSharesPacketsAndPosts() {
    int messages = 50_000;
    try (Node one = Node.open(Guest.on("rxe0"));
        Node two = Node.open(Guest.on("rxe1"))) {
      byte[] payload = pattern(64);
      var received = two.receive(1, view -> view.length()).take(messages).count().toFuture();

      one.gate(two.url()).send(1, Flux.range(0, messages).map(_ -> payload)).block(PATIENCE);

      assertThat(received).succeedsWithin(PATIENCE).isEqualTo((long) messages);
      report("50,000 streamed messages", one);
      assertThat(counter(one, "ibverbs.sends")).isLessThan(messages / 20);
      assertThat(counter(one, "ibverbs.sends.completions"))
          .isLessThan(counter(one, "ibverbs.sends") / 4);
    }
  }

  @Test
  void aCutPathFailsAnIdleGateAndABusyOneWithinTheTimeout() throws Exception {
    try (Node one = Node.open(Guest.on("rxe0"));
        Node two = Node.open(Guest.on("rxe1"))) {
      Gate busy = one.gate(two.url());
      Gate idle = two.gate(one.url());
      busy.send(1, pattern(8)).then(busy.flush()).block(PATIENCE);
      idle.receiveOne(1).block(PATIENCE);

      try (var _ = Guest.loss(100)) {
        var waiting = idle.receiveOne(1).toFuture();
        var sending = busy.send(1, Flux.range(0, 1 << 20).map(_ -> new byte[1000])).toFuture();

        assertThatThrownBy(() -> waiting.get(10, TimeUnit.SECONDS))
            .hasCauseInstanceOf(PeerLostException.class);
        assertThatThrownBy(() -> sending.get(10, TimeUnit.SECONDS))
            .hasCauseInstanceOf(PeerLostException.class);
      }

      one.gate(two.url()).send(2, pattern(8)).block(PATIENCE);
      assertThat(two.gate(one.url()).receiveOne(2).block(PATIENCE).bytes()).isEqualTo(pattern(8));
    }
  }

  private static void report(String what, Node node) {
    System.out.println(what + ": " + node.counters().subMap("ibverbs.sends", "ibverbs.sendt"));
  }
}
