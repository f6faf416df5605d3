package io.nm4j;

import static java.nio.charset.StandardCharsets.UTF_8;

/** See {@link Codec#STRING}. */
final class StringCodec implements Codec<String> {
  @Override
  public int size(String text) {
    int size = 0;
    for (int i = 0; i < text.length(); ) {
      int point = text.codePointAt(i);
      i += Character.charCount(point);
      size = Math.addExact(size, width(point));
    }
    return size;
  }

  @Override
  public void encode(String text, WritableView message) {
    byte[] bytes = text.getBytes(UTF_8);
    message.copyFrom(0, bytes, 0, bytes.length);
  }

  @Override
  public String decode(MessageView message) {
    return new String(message.toByteArray(), UTF_8);
  }

  private static int width(int point) {
    if (point < 0x800) {
      return point < 0x80 ? 1 : 2;
    }
    if (point > Character.MAX_VALUE) {
      return 4;
    }
    // Half a surrogate pair becomes a question mark.
    return Character.isSurrogate((char) point) ? 1 : 3;
  }
}
