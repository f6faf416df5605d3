package io.nm4j.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.core.wire.MalformedException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * One step in the life of a connection. A message on tag 0 of the control space holds one or more.
 *
 * <pre>
 * | kind: 1 | name size: 1 | tag: 8, little-endian | service name, UTF-8 |
 * </pre>
 *
 * @param tag names the connection: the tag on which its reader receives its data
 * @param service empty, except in {@link Kind#OPEN}
 */
record ControlMessage(Kind kind, long tag, String service) {
  static final int MAX_NAME_BYTES = 255;
  private static final int HEAD_BYTES = 10;
  private static final Kind[] KINDS = Kind.values();

  /** The order is the code on the wire. */
  enum Kind {
    OPEN,
    ACCEPT,
    NO_SUCH_SERVICE,
    BACKLOG_FULL,
    /** The sender's last message is ahead of this on the link. */
    END,
    /** As END, and the sender wants nothing more. Each side sends one. */
    CLOSE
  }

  static ControlMessage read(ByteBuffer in) {
    if (in.remaining() < HEAD_BYTES) {
      throw new MalformedException("a connection notice that is cut short");
    }
    int code = Byte.toUnsignedInt(in.get());
    byte[] name = new byte[Byte.toUnsignedInt(in.get())];
    long tag = in.order(ByteOrder.LITTLE_ENDIAN).getLong();
    if (code >= KINDS.length || in.remaining() < name.length) {
      throw new MalformedException("a connection notice of unknown kind, or cut short");
    }
    in.get(name);
    return new ControlMessage(KINDS[code], tag, new String(name, UTF_8));
  }

  @SuppressWarnings("EnumOrdinal")
  byte[] encode() {
    byte[] name = service.getBytes(UTF_8);
    byte[] bytes = new byte[HEAD_BYTES + name.length];
    ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    out.put((byte) kind.ordinal()).put((byte) name.length).putLong(tag).put(name);
    return bytes;
  }
}
