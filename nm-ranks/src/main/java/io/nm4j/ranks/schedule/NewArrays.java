package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.List;

/** Gives each part a new array, except the rank's own, which keeps the array that it has. */
public final class NewArrays implements Destination {
  private final byte[][] arrays;

  public NewArrays(int parts) {
    arrays = new byte[parts][];
  }

  @Override
  public MemorySegment place(int part, long length) {
    if (length > Integer.MAX_VALUE) {
      throw new MalformedPartsException("a part of " + length + " bytes does not fit an array");
    }
    arrays[part] = new byte[(int) length];
    return MemorySegment.ofArray(arrays[part]);
  }

  @Override
  public MemorySegment placeOwn(int part, MemorySegment own) {
    arrays[part] = (byte[]) own.heapBase().orElseThrow();
    return own;
  }

  public byte[] get(int part) {
    return arrays[part];
  }

  public List<byte[]> toList() {
    return List.of(arrays);
  }
}
