package io.nm4j.ranks;

import io.nm4j.ranks.schedule.Arithmetic;
import io.nm4j.ranks.schedule.Elements;
import io.nm4j.ranks.schedule.Reduction;
import java.util.List;

/**
 * All that the ranks must agree on in one collective, packed into a word that every message
 * carries.
 *
 * <pre>
 *  63  62            32 31            10 9   7 6    4 3    0
 * +---+----------------+----------------+-----+------+------+
 * | 0 |    elements    |      root      | op  | type | call |
 * +---+----------------+----------------+-----+------+------+
 * </pre>
 */
final class CallSignature {
  enum Call {
    BARRIER("barrier()"),
    BROADCAST("broadcast(root %4$d)"),
    GATHER("gather(root %4$d)"),
    SCATTER("scatter(root %4$d)"),
    ALL_GATHER("allGather()"),
    ALL_TO_ALL("allToAll()"),
    REDUCE("reduce(%s[%d], %s, root %d)"),
    ALL_REDUCE("allReduce(%s[%d], %s)"),
    SCAN("scan(%s[%d], %s)"),
    SPLIT("split()"),
    SEND_RECEIVE("sendReceive()");

    private final String format;

    Call(String format) {
      this.format = format;
    }
  }

  private static final List<Call> CALLS = List.of(Call.values());
  private static final List<Arithmetic> OPS = List.of(Arithmetic.values());
  private static final List<Elements<?>> TYPES =
      List.of(Elements.INTS, Elements.LONGS, Elements.FLOATS, Elements.DOUBLES);
  private static final List<String> TYPE_NAMES = List.of("int", "long", "float", "double");
  private static final int ROOT_MASK = (1 << 22) - 1;

  private CallSignature() {}

  static long of(Call call) {
    return of(call, 0);
  }

  @SuppressWarnings("EnumOrdinal") // All ranks of a job run one version.
  static long of(Call call, int root) {
    return call.ordinal() | (long) (root & ROOT_MASK) << 10;
  }

  @SuppressWarnings("EnumOrdinal")
  static long of(Call call, int root, Reduction<?> reduction, Op op) {
    int opCode = op.arithmetic == null ? OPS.size() : op.arithmetic.ordinal();
    return of(call, root)
        | (long) TYPES.indexOf(reduction.elements()) << 4
        | (long) opCode << 7
        | (long) reduction.length() << 32;
  }

  /** Such as {@code allReduce(double[8], SUM)}. */
  static String describe(long signature) {
    int call = (int) signature & 15;
    int op = (int) (signature >> 7) & 7;
    if (call >= CALLS.size()) {
      return "an unknown collective";
    }
    return CALLS
        .get(call)
        .format
        .formatted(
            TYPE_NAMES.get((int) (signature >> 4) & 3),
            signature >>> 32,
            op < OPS.size() ? OPS.get(op) : "own Op",
            (signature >> 10) & ROOT_MASK);
  }
}
