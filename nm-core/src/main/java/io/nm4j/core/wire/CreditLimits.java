package io.nm4j.core.wire;

/**
 * How much undelivered data a node accepts from one gate, in bytes of credit.
 *
 * @param window on one tag
 * @param budget on all tags together
 */
public record CreditLimits(int window, int budget) {
  /** Whether the largest small message gets through, and no sum of credit overflows. */
  public boolean isValid() {
    return Math.min(window, budget) >= 2 * Frame.EAGER_LIMIT && Math.max(window, budget) <= 1 << 30;
  }
}
