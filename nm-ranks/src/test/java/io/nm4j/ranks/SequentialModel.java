package io.nm4j.ranks;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A reduction as a plain loop over the ranks. Its floating-point inputs are so few and small that
 * every sum and product is exact, even in 16 bits, so the order does not matter.
 */
@SuppressWarnings("EnumOrdinal")
record SequentialModel(Type type, Op op) {
  static SequentialModel any(SplittableRandom random) {
    Type type = Type.values()[random.nextInt(Type.values().length)];
    List<Op> ops =
        new ArrayList<>(List.of(Op.SUM, Op.PRODUCT, Op.MIN, Op.MAX, Op.MIN_LOC, Op.MAX_LOC));
    ops.addAll(type.element.isInteger() ? List.of(Op.AND, Op.OR, Op.XOR) : List.of(Op.AVERAGE));
    return new SequentialModel(type, ops.get(random.nextInt(ops.size())));
  }

  int stride() {
    return isLocated() ? 2 * Math.max(4, type.bytes()) : type.bytes();
  }

  byte[] input(SplittableRandom random, int bytes) {
    byte[] vector = new byte[bytes];
    MemorySegment view = MemorySegment.ofArray(vector);
    for (int at = 0; at < bytes; at += stride()) {
      if (type.element.isInteger() && !isLocated()) {
        setLong(view, at, random.nextLong());
      } else {
        setDouble(
            view, at, op == Op.PRODUCT ? (random.nextBoolean() ? -1 : 1) : random.nextInt(-7, 8));
      }
      if (isLocated()) {
        view.set(JAVA_INT_UNALIGNED, at + stride() / 2, random.nextInt(100));
      }
    }
    return vector;
  }

  byte[] reduce(List<byte[]> inputs) {
    byte[] result = inputs.getFirst().clone();
    MemorySegment a = MemorySegment.ofArray(result);
    for (byte[] input : inputs.subList(1, inputs.size())) {
      for (int at = 0; at < result.length; at += stride()) {
        combine(a, MemorySegment.ofArray(input), at);
      }
    }
    for (int at = 0; op == Op.AVERAGE && at < result.length; at += stride()) {
      setDouble(
          a,
          at,
          type == Type.DOUBLE
              ? getDouble(a, at) / inputs.size()
              : (float) getDouble(a, at) / inputs.size());
    }
    return result;
  }

  private boolean isLocated() {
    return op == Op.MIN_LOC || op == Op.MAX_LOC;
  }

  private void combine(MemorySegment a, MemorySegment b, int at) {
    if (isLocated()) {
      double gain = (getDouble(b, at) - getDouble(a, at)) * (op == Op.MAX_LOC ? 1 : -1);
      int location = at + stride() / 2;
      if (gain > 0
          || (gain == 0
              && b.get(JAVA_INT_UNALIGNED, location) < a.get(JAVA_INT_UNALIGNED, location))) {
        MemorySegment.copy(b, at, a, at, stride());
      }
    } else if (type.element.isInteger()) {
      long x = getLong(a, at);
      long y = getLong(b, at);
      setLong(
          a,
          at,
          switch (op.name) {
            case "SUM" -> x + y;
            case "PRODUCT" -> x * y;
            case "MIN" -> Math.min(x, y);
            case "MAX" -> Math.max(x, y);
            case "AND" -> x & y;
            case "OR" -> x | y;
            default -> x ^ y;
          });
    } else {
      double x = getDouble(a, at);
      double y = getDouble(b, at);
      setDouble(
          a,
          at,
          switch (op.name) {
            case "PRODUCT" -> x * y;
            case "MIN" -> Math.min(x, y);
            case "MAX" -> Math.max(x, y);
            default -> x + y;
          });
    }
  }

  private long getLong(MemorySegment view, int at) {
    return switch (type.bytes()) {
      case 1 -> view.get(JAVA_BYTE, at);
      case 2 -> view.get(JAVA_SHORT_UNALIGNED, at);
      case 4 -> view.get(JAVA_INT_UNALIGNED, at);
      default -> view.get(JAVA_LONG_UNALIGNED, at);
    };
  }

  private void setLong(MemorySegment view, int at, long value) {
    switch (type.bytes()) {
      case 1 -> view.set(JAVA_BYTE, at, (byte) value);
      case 2 -> view.set(JAVA_SHORT_UNALIGNED, at, (short) value);
      case 4 -> view.set(JAVA_INT_UNALIGNED, at, (int) value);
      default -> view.set(JAVA_LONG_UNALIGNED, at, value);
    }
  }

  private double getDouble(MemorySegment view, int at) {
    return switch (type) {
      case FLOAT -> view.get(JAVA_FLOAT_UNALIGNED, at);
      case DOUBLE -> view.get(JAVA_DOUBLE_UNALIGNED, at);
      case FLOAT16 -> Float.float16ToFloat((short) getLong(view, at));
      case BFLOAT16 -> Float.intBitsToFloat((int) getLong(view, at) << 16);
      default -> (double) getLong(view, at);
    };
  }

  private void setDouble(MemorySegment view, int at, double value) {
    switch (type) {
      case FLOAT -> view.set(JAVA_FLOAT_UNALIGNED, at, (float) value);
      case DOUBLE -> view.set(JAVA_DOUBLE_UNALIGNED, at, value);
      case FLOAT16 -> setLong(view, at, Float.floatToFloat16((float) value));
      case BFLOAT16 -> {
        // Eight significant bits.
        int shift = 7 - Math.getExponent(value);
        setLong(
            view,
            at,
            Float.floatToIntBits((float) Math.scalb(Math.rint(Math.scalb(value, shift)), -shift))
                >> 16);
      }
      default -> setLong(view, at, (long) value);
    }
  }
}
