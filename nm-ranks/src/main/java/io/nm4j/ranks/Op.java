package io.nm4j.ranks;

import io.nm4j.ranks.reduce.Arithmetic;
import io.nm4j.ranks.reduce.Bitwise;
import io.nm4j.ranks.reduce.Element;
import io.nm4j.ranks.reduce.Kernel;
import io.nm4j.ranks.reduce.Located;
import io.nm4j.ranks.reduce.Reducer;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;

/**
 * How a reduction combines two elements. Immutable.
 *
 * <p>Your own operation must be associative, and the same on every rank. It need not be
 * commutative: its left operand always comes from the lower ranks. It runs as a callback of the
 * node, so it must not block.
 */
public final class Op {
  /** The sum. Integers wrap round, as they do in Java. */
  public static final Op SUM = new Op("SUM", Arithmetic.SUM);

  /** The product. Integers wrap round, as they do in Java. */
  public static final Op PRODUCT = new Op("PRODUCT", Arithmetic.PRODUCT);

  /** The least, as {@link Math#min} finds it. */
  public static final Op MIN = new Op("MIN", Arithmetic.MIN);

  /** The greatest, as {@link Math#max} finds it. */
  public static final Op MAX = new Op("MAX", Arithmetic.MAX);

  /** The sum, divided by the number of ranks that it covers. For floating-point types. */
  public static final Op AVERAGE = new Op("AVERAGE", Arithmetic.SUM);

  /** Bitwise and. For integer types. */
  public static final Op AND = new Op("AND", Bitwise.AND);

  /** Bitwise or. For integer types. */
  public static final Op OR = new Op("OR", Bitwise.OR);

  /** Bitwise exclusive or. For integer types. */
  public static final Op XOR = new Op("XOR", Bitwise.XOR);

  /**
   * The least value, with its location. An operand is a pair of a value and an {@code int}, such as
   * a rank or an index, laid out as in C: 8 bytes with the location at offset 4, or for {@code
   * LONG} and {@code DOUBLE} 16 bytes with it at offset 8. Values are ordered as by {@link
   * Double#compare}, and a tie takes the lower location.
   */
  public static final Op MIN_LOC = new Op("MIN_LOC", Located.MIN);

  /** The greatest value, with its location, as for {@link #MIN_LOC}. */
  public static final Op MAX_LOC = new Op("MAX_LOC", Located.MAX);

  static final List<Op> BUILT_IN =
      List.of(SUM, PRODUCT, MIN, MAX, AVERAGE, AND, OR, XOR, MIN_LOC, MAX_LOC);

  final String name;
  private final Kernel kernel;

  /** The types of the user's own operation. */
  private final Set<Type> types;

  private Op(String name, Kernel kernel, Type... types) {
    this.name = name;
    this.kernel = kernel;
    this.types = Set.of(types);
  }

  /** Your own operation on {@code int}. */
  public static Op ofInts(IntBinaryOperator operator) {
    Objects.requireNonNull(operator, "operator");
    Kernel kernel =
        (_, lower, higher, bytes, _) -> {
          int[] a = (int[]) lower.array();
          int[] b = (int[]) higher.array();
          for (int i = 0; i < bytes / Integer.BYTES; i++) {
            a[i] = operator.applyAsInt(a[i], b[i]);
          }
        };
    return new Op("ofInts", kernel, Type.INT);
  }

  /** Your own operation on {@code long}. */
  public static Op ofLongs(LongBinaryOperator operator) {
    Objects.requireNonNull(operator, "operator");
    Kernel kernel =
        (_, lower, higher, bytes, _) -> {
          long[] a = (long[]) lower.array();
          long[] b = (long[]) higher.array();
          for (int i = 0; i < bytes / Long.BYTES; i++) {
            a[i] = operator.applyAsLong(a[i], b[i]);
          }
        };
    return new Op("ofLongs", kernel, Type.LONG);
  }

  /** Your own operation on {@code double}, and on {@code float} with each result rounded. */
  public static Op ofDoubles(DoubleBinaryOperator operator) {
    Objects.requireNonNull(operator, "operator");
    Kernel kernel =
        (element, lower, higher, bytes, _) -> {
          for (int i = 0; i < bytes / element.bytes; i++) {
            if (lower.array() instanceof float[] a) {
              a[i] = (float) operator.applyAsDouble(a[i], ((float[]) higher.array())[i]);
            } else if (lower.array() instanceof double[] a) {
              a[i] = operator.applyAsDouble(a[i], ((double[]) higher.array())[i]);
            }
          }
        };
    return new Op("ofDoubles", kernel, Type.FLOAT, Type.DOUBLE);
  }

  /** Throws {@link IllegalArgumentException} if it does not apply to the type. */
  Reducer on(Type type) {
    boolean bitwise = kernel instanceof Bitwise;
    boolean applies =
        types.isEmpty()
            ? (bitwise ? type.element.isInteger() : this != AVERAGE || !type.element.isInteger())
            : types.contains(type);
    if (!applies) {
      throw new IllegalArgumentException(
          "%s cannot reduce %s[]; %s"
              .formatted(this, type.name().toLowerCase(Locale.ROOT), remedy(type)));
    }
    return new Reducer(bitwise ? Element.BYTE : type.element, kernel, this == AVERAGE);
  }

  private String remedy(Type type) {
    if (types.isEmpty()) {
      return this == AVERAGE ? "use Op.SUM, and divide" : "it is for integer types";
    }
    return switch (type) {
      case INT -> "make the operation with Op.ofInts";
      case LONG -> "make the operation with Op.ofLongs";
      case FLOAT, DOUBLE -> "make the operation with Op.ofDoubles";
      default -> "only the built-in operations can";
    };
  }

  @Override
  public String toString() {
    return "Op." + name;
  }
}
