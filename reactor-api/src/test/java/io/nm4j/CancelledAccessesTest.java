package io.nm4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

class CancelledAccessesTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** A search of the queue for each cancel would look at five billion operations. */
  @Test
  void aLongQueueCanBeCancelledOneByOneAndTheRestGoOn() {
    try (Node a = Node.open(NodeConfig.defaults().with("send.limit", "100001"));
        Node b = Node.open(NodeConfig.defaults());
        RegisteredBuffer buffer = b.allocate(8)) {
      Mono<Long> add = a.gate(b.url()).window(buffer.exposeWritable().handle()).fetchAndAdd(0, 1);
      var cancelled = new CompletableFuture<Boolean>();
      var held = new CompletableFuture<Boolean>();
      b.engine()
          .loop()
          .submit(
              () -> {
                held.complete(true);
                cancelled.completeOnTimeout(false, PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
              });
      assertThat(held).succeedsWithin(PATIENCE);
      Queue<Disposable> pending = new ArrayDeque<>();
      for (int i = 0; i < 100_000; i++) {
        pending.add(add.subscribe(_ -> {}, _ -> {}));
      }
      var kept = add.toFuture();
      a.engine().loop().submit(() -> cancelInTurn(a, pending, cancelled));

      assertThat(cancelled).succeedsWithin(PATIENCE).isEqualTo(true);
      assertThat(kept).succeedsWithin(PATIENCE).isEqualTo(0L);
      assertThat(add.block(PATIENCE)).isEqualTo(1);
    }
  }

  /** The engine acts on each cancel before the next. */
  private static void cancelInTurn(
      Node node, Queue<Disposable> pending, CompletableFuture<Boolean> done) {
    if (pending.isEmpty()) {
      done.complete(true);
    } else {
      pending.remove().dispose();
      node.engine().loop().submit(() -> cancelInTurn(node, pending, done));
    }
  }
}
