package io.nm4j.integration.contract;

import io.nm4j.Gate;
import io.nm4j.Node;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/** Holds a node's progress thread in a callback until it is closed. Used by the test's thread. */
public final class BlockedEngine implements AutoCloseable {
  private static final long TAG = -77;

  private final CompletableFuture<Boolean> entered = new CompletableFuture<>();
  private final CompletableFuture<Boolean> released = new CompletableFuture<>();

  public BlockedEngine(Node node) {
    Gate self = node.gate(node.url());
    self.receiveOne(TAG).subscribe(_ -> hold());
    self.send(TAG, new byte[0]).subscribe();
    Cluster.await(Mono.fromFuture(entered));
  }

  @Override
  public void close() {
    released.complete(true);
  }

  private void hold() {
    entered.complete(true);
    released.join();
  }
}
