package io.nm4j.core.send;

import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.PacketWriter;
import io.nm4j.core.wire.Stage;

/**
 * Messages that follow one just staged, on its tag. Credit and room for them are checked once, when
 * the burst opens, and they enter the accounts together when it closes. It holds the stage
 * meanwhile. Owned by the engine.
 */
final class Burst {
  private final PacketWriter writer;
  private final byte[] staging;
  private int largest;
  private int granted;
  private int left;
  private int end;
  private int bytes;
  private boolean ready;

  Burst(PacketWriter writer) {
    this.writer = writer;
    staging = writer.staging();
  }

  /** Opens for at most so many messages, none over {@code largest} bytes, if one would fit. */
  void open(OutStream stream, int most, int largest) {
    int room = writer.stageRoom() / (Long.BYTES + Frame.padded(largest));
    granted = left = Math.min(most, Math.min(room, stream.headroom() / (largest + Frame.CHARGE)));
    if (granted > 0) {
      this.largest = largest;
      end = writer.staged();
      bytes = 0;
      ready = true;
      writer.stage().setEncoding(true);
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
    Stage.clearPadding(staging, end + Long.BYTES, length);
    return end + Long.BYTES;
  }

  void endMessage(int length) {
    Stage.putWord(staging, end, Frame.header(Frame.NEXT, 0, length));
    end += Long.BYTES + Frame.padded(length);
    bytes += length;
    left--;
    ready = true;
  }

  /** Hands what it holds to the stream, and returns how many messages that was. */
  int close(OutStream stream) {
    if (granted == 0) {
      return 0;
    }
    int count = granted - left;
    granted = 0;
    ready = false;
    writer.stagedUpTo(end);
    writer.stage().setEncoding(false);
    stream.staged(count, bytes);
    return count;
  }
}
