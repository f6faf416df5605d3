package io.nm4j.core.rail;

/**
 * The first two words of each packet on a rail. All counts wrap around.
 *
 * <pre>
 *  63                            32 31              16 15       8 7      0
 * +--------------------------------+--------------------------------------+
 * |   next sequence expected       |              sequence                |
 * +--------------------------------+------------------+----------+--------+
 * |   bytes received on this rail  |        0         |  flags   |  kind  |
 * +--------------------------------+------------------+----------+--------+
 * </pre>
 */
final class RailHeader {
  static final int BYTES = 2 * Long.BYTES;

  // The kinds that have a sequence number, and are sent again if their rail fails.

  /** Frames follow. */
  static final int FRAMES = 1;

  /** The id of a rail that has failed follows. */
  static final int RAIL_FAILED = 2;

  /** The id of a rail that is not needed follows. */
  static final int RAIL_RETIRED = 3;

  /** The sender has use for more rails, and no URL to dial. */
  static final int RAILS_WANTED = 4;

  // The kinds that concern only the rail that carries them.

  /** Counts in the bytes received, so its ACK shows that the rail works. */
  static final int KEEPALIVE = 5;

  /** Does not count in the bytes received. */
  static final int ACK = 6;

  /** The gate has ended. */
  static final int END = 7;

  /** A flag that asks for an ACK on this rail. */
  static final int ACK_NOW = 1 << 8;

  /** A flag that says that the sender has no heap for packets that arrive out of order. */
  static final int ONE_RAIL = 1 << 9;

  /** The most packets that may be unacknowledged. */
  static final int MAX_PACKETS = 1 << 15;

  /** The most bytes that may be unacknowledged while they are on more than one rail. */
  static final int STRIPE_WINDOW = 4 << 20;

  private RailHeader() {}

  static long word(int low, int high) {
    return Integer.toUnsignedLong(low) | (long) high << Integer.SIZE;
  }

  static int high(long word) {
    return (int) (word >>> Integer.SIZE);
  }

  static int kind(long secondWord) {
    return (int) secondWord & 0xff;
  }
}
