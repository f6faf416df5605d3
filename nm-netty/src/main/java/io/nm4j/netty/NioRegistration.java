package io.nm4j.netty;

import io.netty.channel.IoOps;
import io.netty.channel.nio.NioIoEvent;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import java.io.IOException;
import java.nio.channels.SelectionKey;

/**
 * One of Netty's NIO channels, in the node's selector. Netty's DNS resolver puts such a channel on
 * the loop of the client that it serves. Owned by the event loop.
 */
final class NioRegistration extends Registration {
  private final SelectionKey key;

  private record Event(NioIoOps ops) implements NioIoEvent {}

  NioRegistration(LoopNode node, NioIoHandle handle) throws IOException {
    super(node, handle);
    try {
      key = node.channels.watch(handle.selectableChannel(), 0, node.newTask(this::ready)::schedule);
    } catch (IOException e) {
      super.cancel();
      throw e;
    }
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // As Netty declares it.
  public <T> T attachment() {
    return (T) key;
  }

  @Override
  public long submit(IoOps operations) {
    if (!key.isValid()) {
      return -1;
    }
    int interest = ((NioIoOps) operations).value();
    node.channels.change(key, interest);
    return interest;
  }

  @Override
  public boolean isValid() {
    return key.isValid();
  }

  @Override
  public boolean cancel() {
    node.channels.unwatch(key);
    return super.cancel();
  }

  private void ready() {
    int operations = key.isValid() ? key.readyOps() & key.interestOps() : 0;
    if (operations != 0) {
      handle.handle(this, new Event(NioIoOps.valueOf(operations)));
    }
  }
}
