package io.nm4j.ranks.reduce;

import java.lang.foreign.MemorySegment;

/** A type of number, and the array that holds it while it is combined. */
public enum Element {
  BYTE(1),
  SHORT(2),
  INT(4),
  LONG(8),
  FLOAT(4),
  DOUBLE(8),
  FLOAT16(2),
  BFLOAT16(2);

  public final int bytes;

  Element(int bytes) {
    this.bytes = bytes;
  }

  public boolean isInteger() {
    return this == BYTE || this == SHORT || this == INT || this == LONG;
  }

  MemorySegment newArray(int size) {
    return switch (this) {
      case BYTE -> MemorySegment.ofArray(new byte[size]);
      case SHORT, FLOAT16, BFLOAT16 -> MemorySegment.ofArray(new short[size / bytes]);
      case INT -> MemorySegment.ofArray(new int[size / bytes]);
      case LONG -> MemorySegment.ofArray(new long[size / bytes]);
      case FLOAT -> MemorySegment.ofArray(new float[size / bytes]);
      case DOUBLE -> MemorySegment.ofArray(new double[size / bytes]);
    };
  }
}
