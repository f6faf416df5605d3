package io.nm4j;

import io.nm4j.core.spi.ApplicationProgress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A node that has no progress thread, because a loop of your own drives it. The first thread to
 * {@link #poll} owns it from then on, and runs all the node's callbacks inside that call. Whoever
 * opens it must close it, on that thread.
 *
 * <p>Between two polls the owner counts as a callback: its sends go straight to the link, and it
 * must not block on the node. Other threads use the node as they would any other, but nothing moves
 * unless the owner polls. The watchdog reports an owner that stays away.
 *
 * {@snippet :
 * try (NodeLoop loop = NodeLoop.open(NodeConfig.defaults())) {
 *   loop.node().receive(1).subscribe(message -> IO.println(message));
 *   while (!Thread.currentThread().isInterrupted()) {
 *     loop.poll(Duration.ofMillis(100));
 *     // Run your own tasks here.
 *   }
 * }
 * }
 */
public final class NodeLoop implements AutoCloseable {
  private final Node node;
  private final ApplicationProgress progress;
  private final AtomicBoolean wakeUpPending = new AtomicBoolean();

  private NodeLoop(Node node) {
    this.node = node;
    progress = node.leaveToApplication();
  }

  /** Opens a node as {@link Node#open(NodeConfig)} does, but starts no progress thread for it. */
  public static NodeLoop open(NodeConfig config) {
    return new NodeLoop(Node.unstarted(config.resolve()));
  }

  /** The node. Any thread. */
  public Node node() {
    return node;
  }

  /**
   * Does the work that is due, and does not wait.
   *
   * @return whether there was any, in which case there may be more
   * @throws IllegalStateException on another thread than the owner, or from a callback
   */
  public boolean poll() {
    return progress.poll(0) > 0;
  }

  /**
   * As {@link #poll()}, but if there is no work it waits for some: it polls for {@code spin}, and
   * then sleeps. It also returns after {@code maxWait}, a {@link #wakeUp} or an interrupt, and at
   * once if the node has closed.
   */
  public boolean poll(Duration maxWait) {
    return progress.poll(TimeUnit.NANOSECONDS.convert(maxWait)) > 0;
  }

  /** Makes the poll that is under way, or else the next one, return. Any thread. */
  public void wakeUp() {
    if (!wakeUpPending.getAndSet(true)) {
      node.engine().executor().submit(() -> wakeUpPending.set(false));
    }
  }

  /**
   * Closes the node as {@link Node#close} does, and polls until that is done. It may be called
   * again.
   *
   * @throws IllegalStateException on another thread than the owner, or from a callback
   */
  @Override
  public void close() {
    var _ = progress.poll(0);
    node.beginClose();
    boolean interrupted = false;
    while (!node.engine().closed().isDone()) {
      interrupted |= Thread.interrupted();
      var _ = progress.poll(Long.MAX_VALUE);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    node.close();
  }
}
