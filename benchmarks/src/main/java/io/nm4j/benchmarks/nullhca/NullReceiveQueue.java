package io.nm4j.benchmarks.nullhca;

import static io.nm4j.ffi.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SharedReceiveQueue;
import java.lang.foreign.MemorySegment;

/** Posted buffers as a stack, so that the next one used is still in the CPU cache. */
final class NullReceiveQueue implements SharedReceiveQueue {
  /** Up to this size four word copies are cheaper than a bulk copy. Every buffer is larger. */
  private static final int FEW_BYTES = 4 * Long.BYTES;

  private final long[] ids;
  private final long[] addresses;
  private int size;

  NullReceiveQueue(int depth) {
    ids = new long[depth];
    addresses = new long[ids.length];
  }

  /** Copies a message into the newest buffer, and returns the id of that. */
  long fill(long from, int length) {
    if (size == 0) {
      throw new IllegalStateException("no receive is posted, and this device cannot retry");
    }
    int slot = --size;
    long to = addresses[slot];
    if (length > FEW_BYTES) {
      MemorySegment.copy(MEMORY, from, MEMORY, to, length);
    } else {
      copyWord(from, to);
      copyWord(from + 8, to + 8);
      copyWord(from + 16, to + 16);
      copyWord(from + 24, to + 24);
    }
    return ids[slot];
  }

  @Override
  public int capacity() {
    return ids.length;
  }

  @Override
  public void post(ReceiveList receives) {
    NullWorkRequests requests = (NullWorkRequests) receives;
    for (int i = 0; i < requests.size(); i++) {
      ids[size] = requests.ids[i];
      addresses[size++] = requests.addresses[i];
    }
    requests.clear();
  }

  @Override
  public void armLimit(int requests) {}

  @Override
  public void close() {}

  private static void copyWord(long from, long to) {
    MEMORY.set(JAVA_LONG_UNALIGNED, to, MEMORY.get(JAVA_LONG_UNALIGNED, from));
  }
}
