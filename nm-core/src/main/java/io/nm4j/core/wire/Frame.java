package io.nm4j.core.wire;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The frames of an open gate. A packet is a run of frames; a frame is one to four little-endian
 * words, then any payload, padded to a word.
 *
 * <pre>
 *  63                            32 31                    8 7      0
 * +--------------------------------+-----------------------+--------+
 * |             number             |       tag space       |  type  |
 * +--------------------------------+-----------------------+--------+
 *
 *  type         number   second word  third word
 *  MESSAGE      length   tag                       payload
 *  NEXT         length                             payload, on the tag of the frame before
 *  OFFER        id       tag          length
 *  SPARE_OFFER  id       tag          length       outside the credit budget
 *  CHUNK        length   id           position     payload
 *  WITHDRAW     id
 *  PULL         id       position
 *  HOLD         id
 *  TAKEN        id
 *  BOUNCE       id
 *  REJECT       id       limit
 *  CREDIT       bytes    tag
 *  WANT         0 or 1   value        mask         1 means every tag space
 *  CLEAR
 *  FLUSH
 *  ACK                   messages
 *  CLOSE                 messages
 *  SOURCE       id       lease        offset       where the next offer's message lies
 *  FETCHED      id       attempt
 *  CONFIRM      id       attempt
 *  ATTACH                lease
 *  GRANT        key      lease        address      then the size; the terms are in the space field
 *  DENY                  lease
 *  REVOKE                lease
 *  RELEASE               lease
 *  PUT          length   lease        offset       payload
 *  GET          length   lease        offset
 *  ADD, SWAP    8        lease        offset       two operands
 *  RESULT       length                             payload; the space field is 1 if allowed
 *  PING         ms                                 asks for a PONG at this interval
 *  PONG
 *  PUSHED_OFFER id       tag          length       its chunks follow with no PULL
 *  BUDGET       bytes                              the space field is 1 if it is lower
 *  BUDGET_ACK
 *  REPULL                                          chunks were lost with a rail
 *  KEY          key      lease                     for the RDMA domain in the space field
 * </pre>
 */
public final class Frame {
  public static final ValueLayout.OfLong WORD =
      JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

  public static final int MESSAGE = 1;
  public static final int NEXT = 2;
  public static final int OFFER = 3;
  public static final int SPARE_OFFER = 4;
  public static final int CHUNK = 5;
  public static final int WITHDRAW = 6;
  public static final int PULL = 7;
  public static final int HOLD = 8;
  public static final int TAKEN = 9;
  public static final int BOUNCE = 10;
  public static final int REJECT = 11;
  public static final int CREDIT = 12;
  public static final int WANT = 13;
  public static final int CLEAR = 14;
  public static final int FLUSH = 15;
  public static final int ACK = 16;
  public static final int CLOSE = 17;
  public static final int SOURCE = 18;
  public static final int FETCHED = 19;
  public static final int CONFIRM = 20;
  public static final int ATTACH = 21;
  public static final int GRANT = 22;
  public static final int DENY = 23;
  public static final int REVOKE = 24;
  public static final int RELEASE = 25;
  public static final int PUT = 26;
  public static final int GET = 27;
  public static final int ADD = 28;
  public static final int SWAP = 29;
  public static final int RESULT = 30;
  public static final int PING = 31;
  public static final int PONG = 32;
  public static final int PUSHED_OFFER = 33;
  public static final int BUDGET = 34;
  public static final int BUDGET_ACK = 35;
  public static final int REPULL = 36;
  public static final int KEY = 37;

  /** The largest message that travels without a rendezvous, the same on every driver. */
  public static final int EAGER_LIMIT = 16 * 1024;

  /** The credit that a message or an offer costs beyond its payload. */
  public static final int CHARGE = 128;

  /** How many spare offers a sender may have open on one gate. */
  public static final int SPARE_OFFERS = 64;

  private Frame() {}

  public static long header(int type, int space, int number) {
    return type | (long) space << 8 | (long) number << 32;
  }

  public static int type(long header) {
    return (int) header & 0xff;
  }

  public static int space(long header) {
    return (int) header >>> 8;
  }

  public static int number(long header) {
    return (int) (header >>> 32);
  }

  /** The bytes before the payload in a frame of this type. */
  public static int headBytes(int type) {
    return switch (type) {
      case NEXT, WITHDRAW, HOLD, TAKEN, BOUNCE, CLEAR, FLUSH, RESULT, PING, PONG -> 8;
      case MESSAGE, PULL, REJECT, CREDIT, ACK, CLOSE -> 16;
      case FETCHED, CONFIRM, ATTACH, DENY, REVOKE, RELEASE -> 16;
      case OFFER, SPARE_OFFER, CHUNK, WANT, SOURCE, PUT, GET, ADD, SWAP -> 24;
      case GRANT -> 32;
      case BUDGET, BUDGET_ACK, REPULL -> 8;
      case KEY -> 16;
      case PUSHED_OFFER -> 24;
      default -> throw new MalformedException("a frame of unknown type " + type);
    };
  }

  /** The payload's length, if this heads a sound NEXT frame within so many bytes; otherwise -1. */
  public static int nextLength(long header, long bytesLeft) {
    int length = number(header);
    boolean fits = length >= 0 && length <= EAGER_LIMIT && length <= bytesLeft - Long.BYTES;
    return type(header) == NEXT && fits ? length : -1;
  }

  public static int padded(int length) {
    return (length + 7) & -8;
  }
}
