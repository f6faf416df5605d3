package io.nm4j.core;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.Selector;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A receive of one message into a target, as {@code receiveInto} makes. */
final class TargetReceive implements ReceiveHandler {
  final ReceiveRequest request;
  final List<byte[]> messages;
  Failure end;
  private final byte[] target;

  TargetReceive(Selector selector, int capacity) {
    this(selector, capacity, new ArrayList<>());
  }

  /** Adds its message to a list that several receives may share. */
  TargetReceive(Selector selector, int capacity, List<byte[]> messages) {
    this.messages = messages;
    target = new byte[capacity];
    request = selector.newReceive(MemorySegment.ofArray(target), this);
    request.addDemand(1);
    request.start();
  }

  @Override
  public boolean take(IncomingMessage message) {
    return request.settle() && messages.add(Arrays.copyOf(target, (int) message.length()));
  }

  @Override
  public void end(Failure why) {
    end = why;
  }
}
