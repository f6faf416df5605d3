package io.nm4j.core.strategy;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.driver.Link;
import io.nm4j.core.wire.Frame;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Where a node's small messages are put together, before one copy moves a run of them into a link's
 * memory. That memory is often in another core's cache: written piece by piece, each cache line
 * would move between the cores several times. All gates share it. Owned by the engine.
 */
public final class StagingBuffer {
  static final int CAPACITY = Link.PACKET_BYTES;

  /** Up to here, copying word by word is over before a bulk copy has checked its arguments. */
  private static final int FEW_BYTES = 4 * Long.BYTES;

  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  public final byte[] bytes = new byte[CAPACITY];
  public final MemorySegment memory = MemorySegment.ofArray(bytes);

  /** The writer whose messages it may hold. */
  @Nullable PacketWriter user;

  private boolean encoding;

  /** Whether a frame is half written, so that code which runs meanwhile must not write another. */
  public boolean isEncoding() {
    return encoding;
  }

  public void setEncoding(boolean encoding) {
    this.encoding = encoding;
  }

  /** Copies whole frames, of which there is at least one. */
  static void copy(byte[] bytes, int length, MemorySegment target, long offset) {
    if (length > FEW_BYTES) {
      MemorySegment.copy(bytes, 0, target, JAVA_BYTE, offset, length);
      return;
    }
    copyWord(bytes, 0, target, offset);
    copyWord(bytes, length - Long.BYTES, target, offset);
    if (length > 2 * Long.BYTES) {
      copyWord(bytes, Long.BYTES, target, offset);
    }
    if (length > 3 * Long.BYTES) {
      copyWord(bytes, 2 * Long.BYTES, target, offset);
    }
  }

  private static void copyWord(byte[] bytes, int at, MemorySegment target, long offset) {
    target.set(Frame.WORD, offset + at, (long) WORD.get(bytes, at));
  }

  /** Keeps the padding of a payload from showing what the buffer last held for another peer. */
  public static void clearPadding(byte[] bytes, int offset, int length) {
    if ((length & 7) != 0) {
      putWord(bytes, offset + (length & -8), 0);
    }
  }

  public static void putWord(byte[] bytes, int offset, long word) {
    WORD.set(bytes, offset, word);
  }
}
