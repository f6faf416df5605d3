package io.nm4j.softhca;

import io.nm4j.verbs.Access;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** An adapter's regions, with random keys so that a guessed, stale or swapped key is refused. */
final class KeyTable {
  static final long PAGE = 4096;

  private final RandomGenerator random;
  private final Map<Integer, SoftRegion> regions = new HashMap<>();
  private long pinnedBytes;

  KeyTable(RandomGenerator random) {
    this.random = random;
  }

  /** The bytes of the pages that the memory touches. */
  static long pageBytes(MemorySegment memory) {
    return Math.ceilDiv(memory.address() % PAGE + memory.byteSize(), PAGE) * PAGE;
  }

  long pinnedBytes() {
    return pinnedBytes;
  }

  /** A key that is neither 0, nor in use, nor {@code other}. */
  int freeKey(int other) {
    while (true) {
      int key = random.nextInt();
      if (key != 0 && key != other && !regions.containsKey(key)) {
        return key;
      }
    }
  }

  void add(SoftRegion region) {
    regions.put(region.localKey(), region);
    regions.put(region.remoteKey(), region);
    pinnedBytes += pageBytes(region.memory());
  }

  void remove(SoftRegion region) {
    regions.remove(region.localKey());
    regions.remove(region.remoteKey());
    pinnedBytes -= pageBytes(region.memory());
  }

  /** The memory behind a key, or null if access is denied. Remote access needs the remote key. */
  @Nullable MemorySegment resolve(
      SoftDomain domain, int key, long address, long length, int access) {
    SoftRegion region = regions.get(key);
    boolean remote = (access & ~Access.LOCAL_WRITE) != 0;
    return region == null || key != (remote ? region.remoteKey() : region.localKey())
        ? null
        : region.slice(domain, address, length, access);
  }
}
