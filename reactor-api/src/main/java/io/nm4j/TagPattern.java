package io.nm4j;

/**
 * The tags that agree with {@code value} in every bit that is set in {@code mask}. Immutable.
 *
 * <p>{@code new TagPattern(0x100, 0xF00)} matches 0x100 to 0x1FF, and 0x1100 too.
 *
 * @param value the wanted bits; those outside the mask are dropped
 * @param mask the bits that count
 */
public record TagPattern(long value, long mask) {
  /** Matches every tag. */
  public static final TagPattern ANY = new TagPattern(0, 0);

  /** Drops the bits of {@code value} that the mask ignores, so that like patterns are equal. */
  public TagPattern {
    value &= mask;
  }

  /** Whether a message with this tag would be received. */
  public boolean matches(long tag) {
    return (tag & mask) == value;
  }
}
