package io.nm4j.tcp;

import io.nm4j.core.setting.Units;

/** The value of {@code tcp.port}: the ports of which a node takes the first that is free. */
public record PortRange(int first, int last) {
  static final PortRange ANY = new PortRange(0, 0);
  private static final int MAX = 65535;

  static PortRange parse(String text) {
    String[] ends = text.split("(?<=\\d)\\s*(?:-|:|\\.\\.|–)\\s*", 2);
    long first = Units.count(ends[0]);
    long last = Units.count(ends[ends.length - 1]);
    if (first > MAX || last > MAX) {
      throw new IllegalArgumentException("it is too large");
    }
    if (last < first || (first == 0 && last != 0)) {
      throw new IllegalArgumentException("a range starts at 1 or more, and rises");
    }
    return new PortRange((int) first, (int) last);
  }

  /** Whether the kernel chooses. */
  public boolean isAny() {
    return last == 0;
  }

  /** Whether callers can know the port beforehand. */
  public boolean isFixed() {
    return first == last && !isAny();
  }

  @Override
  public String toString() {
    return first == last ? Integer.toString(first) : first + "-" + last;
  }
}
