package io.nm4j.tcp;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * Packets in the byte stream. The wide header keeps each one aligned in the buffers of both sides.
 *
 * <pre>
 * | length, 8 bytes, little-endian | packet, a multiple of 8 bytes |
 * </pre>
 */
final class Framing {
  static final ValueLayout.OfLong LENGTH = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
  static final int HEADER = Long.BYTES;
  static final int MAX_PACKET = 32 * 1024 + 64;
  static final int MAX_RECORD = HEADER + MAX_PACKET;

  private Framing() {}
}
