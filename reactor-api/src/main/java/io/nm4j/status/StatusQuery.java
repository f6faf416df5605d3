package io.nm4j.status;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Says which gates a status client wants listed.
 *
 * <pre>
 * | STATUS: 1 | gates: 2, little-endian | peer, in ASCII |
 * </pre>
 *
 * @param gates the most to list
 * @param peer what a peer's id must start with, in lower-case hex; may be empty
 */
public record StatusQuery(int gates, String peer) {
  public static final int MOST_GATES = 1000;
  private static final int HEAD_BYTES = 3;

  public StatusQuery {
    if (gates < 0 || gates > MOST_GATES) {
      throw new IllegalArgumentException(
          "from 0 to %d gates can be listed, not %d".formatted(MOST_GATES, gates));
    }
    if (!peer.matches("[0-9a-f]{0,8}")) {
      throw new IllegalArgumentException("a peer is named by up to 8 hex digits of its id");
    }
  }

  public byte[] encode() {
    byte[] bytes = new byte[HEAD_BYTES + peer.length()];
    ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    out.put(StatusChannel.STATUS).putChar((char) gates).put(peer.getBytes(US_ASCII));
    return bytes;
  }

  static StatusQuery decode(byte[] question) {
    if (question.length < HEAD_BYTES) {
      throw new IllegalArgumentException("the question is cut short");
    }
    int gates = ByteBuffer.wrap(question).order(ByteOrder.LITTLE_ENDIAN).getChar(1);
    return new StatusQuery(
        gates, new String(question, HEAD_BYTES, question.length - HEAD_BYTES, US_ASCII));
  }
}
