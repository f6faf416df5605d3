package io.nm4j.core.match;

import io.nm4j.core.spi.TagSpacePolicy;
import io.nm4j.core.spi.TagSpaces;
import java.util.Arrays;

/** A node's policies by tag space. Safe for any thread. */
public final class TagSpacePolicies {
  private record Range(int first, int last, TagSpacePolicy policy) {}

  private volatile Range[] ranges = {};

  public synchronized void set(int first, int last, TagSpacePolicy policy) {
    Range[] more = Arrays.copyOf(ranges, ranges.length + 1);
    more[ranges.length] = new Range(first, last, policy);
    ranges = more;
  }

  public TagSpacePolicy of(int space) {
    if (space != TagSpaces.USER) {
      for (Range range : ranges) {
        if (space >= range.first && space <= range.last) {
          return range.policy;
        }
      }
    }
    return TagSpacePolicy.DEFAULT;
  }
}
