package io.nm4j.ranks;

import java.util.List;
import java.util.Locale;

/**
 * All that the ranks must agree on in one collective, packed into a word that every message
 * carries. A length that does not fit has its top bit set, and is hashed into the others.
 *
 * <pre>
 *  63  62            33 32            11 10  7 6    4 3    0
 * +---+----------------+----------------+-----+------+------+
 * | 0 |     length     |      root      | op  | type | call |
 * +---+----------------+----------------+-----+------+------+
 * </pre>
 */
@SuppressWarnings("EnumOrdinal") // All ranks of a job run one version.
final class CallSignature {
  enum Call {
    BARRIER("barrier()"),
    BROADCAST("broadcast(root %4$d)"),
    GATHER("gather(root %4$d)"),
    SCATTER("scatter(root %4$d)"),
    ALL_GATHER("allGather()"),
    ALL_TO_ALL("allToAll()"),
    REDUCE("reduce(%s[%s], %s, root %d)"),
    ALL_REDUCE("allReduce(%s[%s], %s)"),
    SCAN("scan(%s[%s], %s)"),
    SPLIT("split()"),
    SEND_RECEIVE("sendReceive()"),
    REDUCE_SCATTER("reduceScatterInto(%s[%s], %s)"),
    BROADCAST_INTO("broadcastInto(%2$s bytes, root %4$d)"),
    ALL_GATHER_INTO("allGatherInto(%2$s bytes)"),
    ALL_TO_ALL_IN_PLACE("allToAllInto(in place)");

    private final String format;

    Call(String format) {
      this.format = format;
    }
  }

  private static final List<Call> CALLS = List.of(Call.values());
  private static final List<Type> TYPES = List.of(Type.values());
  private static final int ROOT_MASK = (1 << 22) - 1;
  private static final long HASHED = 1 << 29;

  private CallSignature() {}

  static long of(Call call) {
    return of(call, 0);
  }

  /** A call with no root may give any other number that ranks must agree on. */
  static long of(Call call, int root) {
    return call.ordinal() | (long) (root & ROOT_MASK) << 11;
  }

  static long of(Call call, int root, long length) {
    return of(call, root) | (length < HASHED ? length : HASHED | length % (HASHED - 3)) << 33;
  }

  static long of(Call call, int root, long bytes, Type type, Op op) {
    return of(call, root, bytes / type.bytes())
        | (long) type.ordinal() << 4
        | (Op.BUILT_IN.indexOf(op) & 15L) << 7;
  }

  /** Such as {@code allReduce(double[8], SUM)}. */
  static String describe(long signature) {
    int call = (int) signature & 15;
    int op = (int) (signature >> 7) & 15;
    long length = signature >>> 33;
    if (call >= CALLS.size()) {
      return "an unknown collective";
    }
    return CALLS
        .get(call)
        .format
        .formatted(
            TYPES.get((int) (signature >> 4) & 7).name().toLowerCase(Locale.ROOT),
            length < HASHED ? length : "over 500 million",
            op < Op.BUILT_IN.size() ? Op.BUILT_IN.get(op).name : "own Op",
            (signature >> 11) & ROOT_MASK);
  }
}
