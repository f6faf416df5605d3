package io.nm4j.netty;

import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;

/** A socket that waits in a loop's selector, before it is handed to a node. Owned by that loop. */
final class SocketWatch {
  private final LoopNode node;
  private final SelectionKey key;

  /** {@code onReady} may also run when the socket is not ready. */
  SocketWatch(LoopNode node, SelectableChannel socket, int operations, Runnable onReady)
      throws IOException {
    this.node = node;
    LoopNode.Task task =
        node.newTask(
            () -> {
              if (node.watches.contains(this)) {
                onReady.run();
              }
            });
    key = node.channels.watch(socket.configureBlocking(false), operations, task::schedule);
    node.watches.add(this);
  }

  void await(int operations) {
    if (key.isValid() && key.interestOps() != operations) {
      node.channels.change(key, operations);
    }
  }

  /** Leaves the socket open, for its next owner. */
  void release() {
    if (node.watches.remove(this)) {
      node.channels.unwatch(key);
    }
  }

  /** Closes the socket, unless it has been released. */
  void close() {
    if (node.watches.remove(this)) {
      node.channels.close(key);
    }
  }
}
