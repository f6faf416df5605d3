package io.nm4j.ranks.schedule;

/** The built-in operations, as one plain loop for each type so that the JIT vectorises them. */
public enum Arithmetic {
  SUM,
  PRODUCT,
  MIN,
  MAX;

  public void combine(int[] a, int[] b, int[] into) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = a[i] + b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = a[i] * b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = Math.max(a[i], b[i]);
        }
      }
    }
  }

  public void combine(long[] a, long[] b, long[] into) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = a[i] + b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = a[i] * b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = Math.max(a[i], b[i]);
        }
      }
    }
  }

  public void combine(float[] a, float[] b, float[] into) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = a[i] + b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = a[i] * b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = Math.max(a[i], b[i]);
        }
      }
    }
  }

  public void combine(double[] a, double[] b, double[] into) {
    switch (this) {
      case SUM -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = a[i] + b[i];
        }
      }
      case PRODUCT -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = a[i] * b[i];
        }
      }
      case MIN -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = Math.min(a[i], b[i]);
        }
      }
      case MAX -> {
        for (int i = 0; i < into.length; i++) {
          into[i] = Math.max(a[i], b[i]);
        }
      }
    }
  }
}
