package io.nm4j.core.protocol;

import io.nm4j.core.spi.Completion;

/** A send of no messages, which finishes when those before it on its tag have. */
public final class SendFence extends PostedSend {
  public SendFence(GateProtocols gate, int space, long tag, Completion completion) {
    super(gate, space, tag, false, completion);
  }

  @Override
  long nextLength() {
    return DONE;
  }

  @Override
  boolean isExhausted() {
    return true;
  }

  @Override
  void copyWhole(byte[] target, int offset, int length) {}

  @Override
  Payload payload() {
    return Payload.of(new byte[0]);
  }
}
