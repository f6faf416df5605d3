package io.nm4j.ranks;

import io.nm4j.ranks.schedule.Arithmetic;
import io.nm4j.ranks.schedule.Combiner;
import io.nm4j.ranks.schedule.Elements;
import io.nm4j.ranks.schedule.Reduction;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * How a reduction combines two elements. Immutable.
 *
 * <p>Your own operation must be associative, and the same on every rank. It need not be
 * commutative: its left operand always comes from the lower ranks. It runs as a callback of the
 * node, so it must not block.
 */
public final class Op {
  /** The sum. Integers wrap round, as they do in Java. */
  public static final Op SUM = new Op(Arithmetic.SUM);

  /** The product. Integers wrap round, as they do in Java. */
  public static final Op PRODUCT = new Op(Arithmetic.PRODUCT);

  /** The least, as {@link Math#min} finds it. */
  public static final Op MIN = new Op(Arithmetic.MIN);

  /** The greatest, as {@link Math#max} finds it. */
  public static final Op MAX = new Op(Arithmetic.MAX);

  /** Null for the user's own. */
  final @Nullable Arithmetic arithmetic;

  private final String name;
  private final @Nullable Combiner<int[]> ints;
  private final @Nullable Combiner<long[]> longs;
  private final @Nullable Combiner<float[]> floats;
  private final @Nullable Combiner<double[]> doubles;

  private Op(Arithmetic op) {
    this(op, op.name(), op::combine, op::combine, op::combine, op::combine);
  }

  private Op(
      @Nullable Arithmetic arithmetic,
      String name,
      @Nullable Combiner<int[]> ints,
      @Nullable Combiner<long[]> longs,
      @Nullable Combiner<float[]> floats,
      @Nullable Combiner<double[]> doubles) {
    this.arithmetic = arithmetic;
    this.name = name;
    this.ints = ints;
    this.longs = longs;
    this.floats = floats;
    this.doubles = doubles;
  }

  /** Your own operation on {@code int[]}. */
  public static Op ofInts(IntBinaryOperator operator) {
    Objects.requireNonNull(operator, "operator");
    Combiner<int[]> ints =
        (a, b, into) -> Arrays.setAll(into, i -> operator.applyAsInt(a[i], b[i]));
    return new Op(null, "ofInts", ints, null, null, null);
  }

  /** Your own operation on {@code long[]}. */
  public static Op ofLongs(LongBinaryOperator operator) {
    Objects.requireNonNull(operator, "operator");
    Combiner<long[]> longs =
        (a, b, into) -> Arrays.setAll(into, i -> operator.applyAsLong(a[i], b[i]));
    return new Op(null, "ofLongs", null, longs, null, null);
  }

  /** Your own operation on {@code double[]}, and on {@code float[]} with each result rounded. */
  public static Op ofDoubles(DoubleBinaryOperator operator) {
    Objects.requireNonNull(operator, "operator");
    Combiner<double[]> doubles =
        (a, b, into) -> Arrays.setAll(into, i -> operator.applyAsDouble(a[i], b[i]));
    Combiner<float[]> floats =
        (a, b, into) -> {
          for (int i = 0; i < into.length; i++) {
            into[i] = (float) operator.applyAsDouble(a[i], b[i]);
          }
        };
    return new Op(null, "ofDoubles", null, null, floats, doubles);
  }

  Reduction<int[]> on(int[] values) {
    return new Reduction<>(Elements.INTS, require(ints, "int[]", "ofInts"), values);
  }

  Reduction<long[]> on(long[] values) {
    return new Reduction<>(Elements.LONGS, require(longs, "long[]", "ofLongs"), values);
  }

  Reduction<float[]> on(float[] values) {
    return new Reduction<>(Elements.FLOATS, require(floats, "float[]", "ofDoubles"), values);
  }

  Reduction<double[]> on(double[] values) {
    return new Reduction<>(Elements.DOUBLES, require(doubles, "double[]", "ofDoubles"), values);
  }

  private <A> Combiner<A> require(@Nullable Combiner<A> combiner, String type, String factory) {
    if (combiner == null) {
      throw new IllegalArgumentException(
          "%s cannot reduce %s; make the operation with Op.%s".formatted(this, type, factory));
    }
    return combiner;
  }

  @Override
  public String toString() {
    return "Op." + name;
  }
}
