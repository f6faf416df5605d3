package io.nm4j.netty;

import io.nm4j.bridge.SocketWireup;
import java.nio.channels.ClosedChannelException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * Waits for a node to turn a socket into a connection, and reports in a task. Owned by the event
 * loop.
 */
final class Handover {
  private final Disposable subscription;
  private SocketWireup.@Nullable Opened opened;
  private @Nullable Throwable failure;
  private boolean over;

  /** A result that is empty fails with {@link ClosedChannelException}. */
  Handover(
      LoopNode node,
      Mono<SocketWireup.Opened> result,
      Consumer<SocketWireup.Opened> onOpen,
      Consumer<Throwable> onFailure) {
    LoopNode.Task report =
        node.newTask(
            () -> {
              // The answer to the caller leaves first, since a handler may keep the loop for long.
              node.catchUp();
              report(onOpen, onFailure);
            });
    subscription =
        result
            .doFinally(_ -> report.schedule())
            .subscribe(value -> opened = value, error -> failure = error);
  }

  /** Does nothing once it has reported. */
  void cancel() {
    if (!over) {
      over = true;
      subscription.dispose();
      if (opened != null) {
        opened.connection().close();
      }
    }
  }

  private void report(Consumer<SocketWireup.Opened> onOpen, Consumer<Throwable> onFailure) {
    if (!over) {
      over = true;
      if (opened != null) {
        onOpen.accept(opened);
      } else {
        onFailure.accept(failure != null ? failure : new ClosedChannelException());
      }
    }
  }
}
