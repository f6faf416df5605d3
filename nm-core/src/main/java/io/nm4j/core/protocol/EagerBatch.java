package io.nm4j.core.protocol;

import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.strategy.StagingBuffer;
import io.nm4j.core.wire.Frame;

/**
 * Eager messages that follow one just written, on its tag. Credit and room for them are checked
 * once, when the batch opens, and they are accounted together when it closes. No other frame may be
 * written meanwhile. Owned by the engine.
 */
final class EagerBatch {
  private final GateProtocols gate;
  private final PacketWriter writer;
  private final byte[] staging;
  private int largest;
  private int granted;
  private int left;
  private int end;
  private int bytes;
  private boolean ready;

  EagerBatch(GateProtocols gate) {
    this.gate = gate;
    writer = gate.writer;
    staging = gate.node.staging().bytes;
  }

  /** Opens for at most so many messages, none over {@code largest} bytes, if one would fit. */
  void open(SendStream stream, int most, int largest) {
    int room = writer.stagingRoom() / (Long.BYTES + Frame.padded(largest));
    granted =
        left =
            Math.min(
                most,
                Math.min(room, gate.creditSender.available(stream) / (largest + Frame.CHARGE)));
    if (granted > 0) {
      this.largest = largest;
      end = writer.staged();
      bytes = 0;
      ready = true;
      gate.node.staging().setEncoding(true);
    }
  }

  /** Whether it is open and between two messages. */
  boolean isReady() {
    return ready;
  }

  /** Stops being ready, as the user's code is about to run. */
  void beginMessage() {
    ready = false;
  }

  /** Where a payload of this length goes in the staging array, or -1 if it may not join. */
  int place(int length) {
    if (left == 0 || length < 0 || length > largest) {
      return -1;
    }
    StagingBuffer.clearPadding(staging, end + Long.BYTES, length);
    return end + Long.BYTES;
  }

  void endMessage(int length) {
    StagingBuffer.putWord(staging, end, Frame.header(Frame.NEXT, 0, length));
    end += Long.BYTES + Frame.padded(length);
    bytes += length;
    left--;
    ready = true;
  }

  /** Accounts its messages, and returns how many there were. */
  int close(SendStream stream) {
    if (granted == 0) {
      return 0;
    }
    int count = granted - left;
    granted = 0;
    ready = false;
    writer.stagedUpTo(end);
    gate.node.staging().setEncoding(false);
    gate.eagerSender.account(stream, count, bytes);
    return count;
  }
}
