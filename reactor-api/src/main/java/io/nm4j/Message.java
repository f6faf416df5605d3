package io.nm4j;

/**
 * A received message. It is an ordinary heap object with nothing to release, and any thread may use
 * it.
 */
public final class Message {
  private final byte[] bytes;
  private final long tag;
  private final Gate source;

  Message(byte[] bytes, long tag, Gate source) {
    this.bytes = bytes;
    this.tag = tag;
    this.source = source;
  }

  /** The payload. It is not a copy: the array is yours, and nm4j never touches it again. */
  public byte[] bytes() {
    return bytes;
  }

  /** The tag that it was sent with. */
  public long tag() {
    return tag;
  }

  /** The gate that it came from, on which a reply can go. */
  public Gate source() {
    return source;
  }

  @Override
  public String toString() {
    return "Message[%d bytes, tag %d, from %s]".formatted(bytes.length, tag, source);
  }
}
