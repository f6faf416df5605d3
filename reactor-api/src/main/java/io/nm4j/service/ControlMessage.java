package io.nm4j.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.core.wire.MalformedException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;

/**
 * One step in the life of a connection. A message on tag 0 of the control space holds one or more.
 *
 * <pre>
 * | kind: 1 | text size: 1 | tag: 8, little-endian | text, UTF-8 |
 * </pre>
 *
 * @param tag names the connection: the tag on which its reader receives its data
 * @param text the service of an OPEN, the reason of an ABORT, and otherwise empty
 */
record ControlMessage(Kind kind, long tag, String text) {
  static final int MAX_TEXT_BYTES = 255;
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
    CLOSE,
    /** In place of CLOSE, for an error. Only with {@code Feature.CONNECTION_ABORT}. */
    ABORT,
    /** The service is winding down. Only with {@code Feature.SERVICE_NOTICES}, as is the next. */
    DRAIN,
    /** An answer to OPEN: the service does not admit this caller. */
    DENIED
  }

  static ControlMessage read(ByteBuffer in) {
    if (in.remaining() < HEAD_BYTES) {
      throw new MalformedException("a connection notice that is cut short");
    }
    int code = Byte.toUnsignedInt(in.get());
    byte[] text = new byte[Byte.toUnsignedInt(in.get())];
    long tag = in.order(ByteOrder.LITTLE_ENDIAN).getLong();
    if (code >= KINDS.length || in.remaining() < text.length) {
      throw new MalformedException("a connection notice of unknown kind, or cut short");
    }
    in.get(text);
    return new ControlMessage(KINDS[code], tag, new String(text, UTF_8));
  }

  @SuppressWarnings("EnumOrdinal")
  byte[] encode() {
    ByteBuffer encoded = ByteBuffer.allocate((int) Math.min(MAX_TEXT_BYTES, 3L * text.length()));
    // The encoder stops before the first character that does not fit.
    UTF_8
        .newEncoder()
        .onMalformedInput(CodingErrorAction.REPLACE)
        .encode(CharBuffer.wrap(text), encoded, true);
    int size = encoded.flip().remaining();
    byte[] bytes = new byte[HEAD_BYTES + size];
    ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    out.put((byte) kind.ordinal()).put((byte) size).putLong(tag).put(encoded);
    return bytes;
  }
}
