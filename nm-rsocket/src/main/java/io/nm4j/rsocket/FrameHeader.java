package io.nm4j.rsocket;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * The header of an RSocket frame, read from an array. Numbers are big-endian.
 *
 * <pre>
 * | stream: 4 | type: 6 bits, flags: 10 bits | demand: 4, in the three frames that carry it | ...
 * </pre>
 */
final class FrameHeader {
  static final int SETUP = 0x01;
  static final int KEEPALIVE = 0x03;
  static final int REQUEST_RESPONSE = 0x04;
  static final int FIRE_AND_FORGET = 0x05;
  static final int REQUEST_STREAM = 0x06;
  static final int REQUEST_CHANNEL = 0x07;
  static final int REQUEST_N = 0x08;
  static final int CANCEL = 0x09;
  static final int PAYLOAD = 0x0a;
  static final int ERROR = 0x0b;
  static final int RESUME = 0x0d;

  /** On SETUP. */
  static final int RESUMABLE = 0x80;

  /** On SETUP. */
  static final int LEASED = 0x40;

  /** More fragments of this payload follow. */
  static final int FOLLOWS = 0x80;

  static final int COMPLETE = 0x40;
  static final int NEXT = 0x20;

  static final int UNBOUNDED = Integer.MAX_VALUE;

  private static final int TYPE_OFFSET = 4;
  private static final int DEMAND_OFFSET = 6;
  private static final int DEMAND_END = 10;
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

  private FrameHeader() {}

  /** The type, or 0, which no frame has, if the header is truncated. */
  static int type(byte[] frame) {
    return frame.length < DEMAND_OFFSET ? 0 : Byte.toUnsignedInt(frame[TYPE_OFFSET]) >>> 2;
  }

  /** A copy of the header of a frame, without its demand. */
  static byte[] of(ByteBuf frame) {
    return ByteBufUtil.getBytes(
        frame, frame.readerIndex(), Math.min(DEMAND_OFFSET, frame.readableBytes()));
  }

  static boolean isRequest(int type) {
    return type >= REQUEST_RESPONSE && type <= REQUEST_CHANNEL;
  }

  static int stream(byte[] frame) {
    return (int) INT.get(frame, 0);
  }

  static boolean has(byte[] frame, int flag) {
    return (frame[TYPE_OFFSET + 1] & flag) != 0;
  }

  /** The demand, or 0 if it is truncated. Only a positive one is valid. */
  static int demand(byte[] frame) {
    return frame.length < DEMAND_END ? 0 : (int) INT.get(frame, DEMAND_OFFSET);
  }

  static void setDemand(byte[] frame, int count) {
    INT.set(frame, DEMAND_OFFSET, count);
  }

  static byte[] requestN(int stream, int count) {
    byte[] frame = new byte[DEMAND_END];
    INT.set(frame, 0, stream);
    frame[TYPE_OFFSET] = REQUEST_N << 2;
    setDemand(frame, count);
    return frame;
  }
}
