package io.nm4j.core.wire;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.random.RandomGenerator;

/**
 * Names one incarnation of a node: it is drawn afresh each time a node opens, so a restarted peer
 * is never taken for the one before.
 */
public record NodeId(long high, long low) implements Comparable<NodeId> {
  public static final int BYTES = 16;

  /** On the wire, the letters "nm4jprob". */
  private static final long STATUS_CLIENT = 0x626f72706a346d6eL;

  public static NodeId random(RandomGenerator random) {
    return new NodeId(random.nextLong(), random.nextLong());
  }

  /** An id that tells peers that this node is a run of ping or stat. */
  public static NodeId randomStatusClient(RandomGenerator random) {
    return new NodeId(random.nextLong(), STATUS_CLIENT);
  }

  public static NodeId read(ByteBuffer from) {
    return new NodeId(from.getLong(), from.getLong());
  }

  /** Whether it names a run of ping or stat, whose gate a node hides from its users. */
  public boolean isStatusClient() {
    return low == STATUS_CLIENT;
  }

  public void write(ByteBuffer to) {
    to.putLong(high).putLong(low);
  }

  @Override
  public int compareTo(NodeId other) {
    int order = Long.compareUnsigned(high, other.high);
    return order != 0 ? order : Long.compareUnsigned(low, other.low);
  }

  /** A short form, for people. */
  @Override
  public String toString() {
    return HexFormat.of().toHexDigits(high).substring(0, 8);
  }
}
