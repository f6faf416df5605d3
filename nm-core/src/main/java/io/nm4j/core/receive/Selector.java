package io.nm4j.core.receive;

import org.jspecify.annotations.Nullable;

/**
 * Which messages a receive is for: those whose tag agrees with {@code value} in the bits of {@code
 * mask}.
 *
 * @param inbox one gate's inbox, or null for any gate
 */
public record Selector(Matcher matcher, @Nullable Inbox inbox, int space, long value, long mask) {
  boolean isExact() {
    return mask == -1;
  }

  boolean matches(InStream stream) {
    return stream.space == space && ((stream.tag ^ value) & mask) == 0;
  }
}
