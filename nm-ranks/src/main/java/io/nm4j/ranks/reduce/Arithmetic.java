package io.nm4j.ranks.reduce;

import io.nm4j.ranks.reduce.Tiles.Tile;

/** The arithmetic operations, as one plain loop for each type so that the JIT vectorises them. */
public enum Arithmetic implements Kernel {
  SUM,
  PRODUCT,
  MIN,
  MAX;

  @Override
  public void combine(Element element, Tile lower, Tile higher, int bytes, Tiles tiles) {
    int count = bytes / element.bytes;
    switch (element) {
      case BYTE -> combine((byte[]) lower.array(), (byte[]) higher.array(), count);
      case SHORT -> combine((short[]) lower.array(), (short[]) higher.array(), count);
      case INT -> combine((int[]) lower.array(), (int[]) higher.array(), count);
      case LONG -> combine((long[]) lower.array(), (long[]) higher.array(), count);
      case FLOAT -> combine((float[]) lower.array(), (float[]) higher.array(), count);
      case DOUBLE -> combine((double[]) lower.array(), (double[]) higher.array(), count);
      case FLOAT16, BFLOAT16 -> {
        float[] a = HalfFloats.widen(element, (short[]) lower.array(), tiles.widened(0), count);
        float[] b = HalfFloats.widen(element, (short[]) higher.array(), tiles.widened(1), count);
        combine(a, b, count);
        HalfFloats.narrow(element, a, (short[]) lower.array(), count);
      }
    }
  }

  @Override
  public boolean isOrderFree(Element element) {
    return element.isInteger() || this == MIN || this == MAX;
  }

  private void combine(byte[] a, byte[] b, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          a[i] += b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < count; i++) {
          a[i] *= b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          a[i] = (byte) Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          a[i] = (byte) Math.max(a[i], b[i]);
        }
      }
    }
  }

  private void combine(short[] a, short[] b, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          a[i] += b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < count; i++) {
          a[i] *= b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          a[i] = (short) Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          a[i] = (short) Math.max(a[i], b[i]);
        }
      }
    }
  }

  private void combine(int[] a, int[] b, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          a[i] += b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < count; i++) {
          a[i] *= b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          a[i] = Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          a[i] = Math.max(a[i], b[i]);
        }
      }
    }
  }

  private void combine(long[] a, long[] b, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          a[i] += b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < count; i++) {
          a[i] *= b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          a[i] = Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          a[i] = Math.max(a[i], b[i]);
        }
      }
    }
  }

  private void combine(float[] a, float[] b, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          a[i] += b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < count; i++) {
          a[i] *= b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          a[i] = Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          a[i] = Math.max(a[i], b[i]);
        }
      }
    }
  }

  private void combine(double[] a, double[] b, int count) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < count; i++) {
          a[i] += b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < count; i++) {
          a[i] *= b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          a[i] = Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          a[i] = Math.max(a[i], b[i]);
        }
      }
    }
  }
}
