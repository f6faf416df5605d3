package io.nm4j;

/** See {@link Codec#LONG}. */
final class LongCodec implements Codec<Long> {
  @Override
  public int size(Long value) {
    return Long.BYTES;
  }

  @Override
  public void encode(Long value, WritableView message) {
    message.putLong(0, value);
  }

  @Override
  public Long decode(MessageView message) {
    if (message.length() != Long.BYTES) {
      throw new IllegalArgumentException("a message of " + message.length() + " bytes is no long");
    }
    return message.getLong(0);
  }
}
