package io.nm4j.netty;

import io.netty.channel.IoHandle;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;

/** A channel's place on an event loop. Owned by that loop. */
class Registration implements IoRegistration {
  final LoopNode node;
  final IoHandle handle;

  Registration(LoopNode node, IoHandle handle) {
    this.node = node;
    this.handle = handle;
    node.registrations.add(this);
    handle.registered();
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // As Netty declares it.
  public <T> T attachment() {
    return (T) node;
  }

  @Override
  public long submit(IoOps operations) {
    throw new UnsupportedOperationException("an nm4j channel drives its own reads and writes");
  }

  @Override
  public boolean isValid() {
    return node.registrations.contains(this);
  }

  @Override
  public boolean cancel() {
    boolean cancelled = node.registrations.remove(this);
    if (cancelled) {
      handle.unregistered();
    }
    return cancelled;
  }
}
