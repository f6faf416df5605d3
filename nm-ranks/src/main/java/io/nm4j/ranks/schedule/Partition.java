package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A segment that is cut into consecutive parts. Immutable. */
public final class Partition implements Destination {
  public final MemorySegment whole;
  private final int parts;
  private final int unit;

  /** For even parts: the units that each has, and those that are left over. */
  private final long unitsEach;

  private final long unitsLeft;

  /** Where each part starts, and then the end; null if the parts are as equal as they can be. */
  private final long @Nullable [] starts;

  private Partition(MemorySegment whole, int parts, int unit, long @Nullable [] starts) {
    this.whole = whole;
    this.parts = parts;
    this.unit = unit;
    this.starts = starts;
    long units = whole.byteSize() / unit;
    unitsEach = units / parts;
    unitsLeft = units - unitsEach * parts;
  }

  /** Into nearly equal parts, each a multiple of {@code unit} bytes. */
  public static Partition even(MemorySegment whole, int parts, int unit) {
    return new Partition(whole, parts, unit, null);
  }

  /** Into parts of these lengths, which add up to the whole. */
  public static Partition of(MemorySegment whole, long[] lengths) {
    long[] starts = new long[lengths.length + 1];
    for (int part = 0; part < lengths.length; part++) {
      starts[part + 1] = starts[part] + lengths[part];
    }
    return new Partition(whole, lengths.length, 1, starts);
  }

  public long start(int part) {
    if (starts != null) {
      return starts[part];
    }
    return (unitsEach * part + (unitsLeft == 0 ? 0 : unitsLeft * part / parts)) * unit;
  }

  public long length(int part) {
    return start(part + 1) - start(part);
  }

  public MemorySegment part(int part) {
    return whole.asSlice(start(part), length(part));
  }

  @Override
  public MemorySegment place(int part, long length) {
    return part(part);
  }

  /** How many chunks the longest part has. */
  long chunks(long chunkBytes) {
    long longest = 0;
    for (int part = 0; part < parts; part++) {
      longest = Math.max(longest, length(part));
    }
    return Math.ceilDiv(longest, chunkBytes);
  }

  /** One chunk of a part; empty past its end, and for the index -1. */
  MemorySegment chunk(int part, long index, long chunkBytes) {
    long length = index < 0 ? 0 : Math.clamp(length(part) - index * chunkBytes, 0, chunkBytes);
    return length == 0 ? Schedule.EMPTY : whole.asSlice(start(part) + index * chunkBytes, length);
  }
}
