package io.nm4j.ranks.reduce;

/** Converts between float and the two 16-bit formats. Narrowing rounds to nearest, ties to even. */
final class HalfFloats {
  private HalfFloats() {}

  static float toFloat(Element element, short bits) {
    return element == Element.FLOAT16
        ? Float.float16ToFloat(bits)
        : Float.intBitsToFloat(bits << 16);
  }

  static float[] widen(Element element, short[] from, float[] to, int count) {
    if (element == Element.FLOAT16) {
      for (int i = 0; i < count; i++) {
        to[i] = Float.float16ToFloat(from[i]);
      }
    } else {
      for (int i = 0; i < count; i++) {
        to[i] = Float.intBitsToFloat(from[i] << 16);
      }
    }
    return to;
  }

  static void narrow(Element element, float[] from, short[] to, int count) {
    if (element == Element.FLOAT16) {
      for (int i = 0; i < count; i++) {
        to[i] = Float.floatToFloat16(from[i]);
      }
    } else {
      // A NaN here was made from bfloat16 operands, so its low half is zero and nothing carries.
      for (int i = 0; i < count; i++) {
        int bits = Float.floatToRawIntBits(from[i]);
        to[i] = (short) ((bits + 0x7fff + (bits >>> 16 & 1)) >>> 16);
      }
    }
  }
}
