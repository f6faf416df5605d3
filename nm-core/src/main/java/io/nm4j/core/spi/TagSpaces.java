package io.nm4j.core.spi;

/** The ranges of tag spaces. No pattern matches across spaces. */
public final class TagSpaces {
  /** The tags of {@code Gate} and {@code Node}. */
  public static final int USER = 0;

  /** A frame has 24 bits for the space. */
  public static final int LAST = (1 << 24) - 1;

  /** Jobs of ranks own the spaces from here to {@link #FIRST_SERVICE}. */
  public static final int FIRST_JOB = LAST / 2 + 2;

  /** Connections and status queries own the spaces from here up. */
  public static final int FIRST_SERVICE = LAST - 15;

  private TagSpaces() {}
}
