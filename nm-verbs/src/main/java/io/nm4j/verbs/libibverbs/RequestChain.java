package io.nm4j.verbs.libibverbs;

import static io.nm4j.ffi.Native.MEMORY;
import static io.nm4j.verbs.libibverbs.Layouts.offset;
import static io.nm4j.verbs.libibverbs.Structs.RECV_WR;
import static io.nm4j.verbs.libibverbs.Structs.SGE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.nm4j.ffi.Errno;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * Work requests built in the form that the provider reads. Send and receive requests start with the
 * same four members, which this class fills.
 *
 * <pre>
 * | request 0 | its buffers | request 1 | its buffers | ... | pointer to the refused request |
 * </pre>
 */
@SuppressWarnings("ReachabilityFenceUsage") // Nothing throws between an access and its fence.
abstract class RequestChain {
  private static final long ID = offset(RECV_WR, "wr_id");
  private static final long NEXT = offset(RECV_WR, "next");
  private static final long BUFFERS = offset(RECV_WR, "sg_list");
  private static final long BUFFER_COUNT = offset(RECV_WR, "num_sge");
  private static final long BUFFER_SIZE = SGE.byteSize();
  private static final long ADDRESS = offset(SGE, "addr");
  private static final long LENGTH = offset(SGE, "length");
  private static final long KEY = offset(SGE, "lkey");
  private static final int CACHE_LINE = 64;

  private final MemorySegment memory;
  private final long first;
  private final long requestSize;
  private final long stride;
  private final int capacity;
  private final int buffersEach;
  private long newest;
  private int size;
  private int buffers;

  RequestChain(MemoryLayout request, int capacity, int buffersEach) {
    if (capacity < 1 || buffersEach < 0) {
      throw new IllegalArgumentException(
          "a list cannot have %d requests of %d buffers".formatted(capacity, buffersEach));
    }
    this.capacity = capacity;
    this.buffersEach = buffersEach;
    requestSize = request.byteSize();
    stride = requestSize + buffersEach * BUFFER_SIZE;
    memory = Arena.ofAuto().allocate(capacity * stride + Long.BYTES, CACHE_LINE);
    first = memory.address();
    for (int i = 0; i < capacity; i++) {
      memory.set(JAVA_LONG_UNALIGNED, i * stride + BUFFERS, first + i * stride + requestSize);
    }
  }

  public final int size() {
    return size;
  }

  public final int capacity() {
    return capacity;
  }

  public final void clear() {
    size = 0;
  }

  final void start(long id) {
    long request = first + Objects.checkIndex(size, capacity) * stride;
    if (size > 0) {
      set(NEXT, request);
    }
    size++;
    newest = request;
    buffers = 0;
    set(ID, id);
    set(NEXT, 0L);
    set(BUFFER_COUNT, 0);
  }

  final void append(long address, int length, int key) {
    long buffer = requestSize + Objects.checkIndex(buffers, buffersEach) * BUFFER_SIZE;
    set(buffer + ADDRESS, address);
    set(buffer + LENGTH, length);
    set(buffer + KEY, key);
    set(BUFFER_COUNT, ++buffers);
  }

  final void set(long member, long value) {
    MEMORY.set(JAVA_LONG_UNALIGNED, newest() + member, value);
    Reference.reachabilityFence(memory);
  }

  final void set(long member, int value) {
    MEMORY.set(JAVA_INT_UNALIGNED, newest() + member, value);
    Reference.reachabilityFence(memory);
  }

  /** Posts the requests to a queue, and empties the list. */
  final void post(DataPathOp post, Handle queue) {
    int count = size;
    size = 0;
    if (count > 0) {
      int errno = post.call(queue.pointer(), first, first + capacity * stride);
      Reference.reachabilityFence(memory);
      if (errno != 0) {
        throw postError(Math.abs(errno), queue, count);
      }
    }
  }

  private long newest() {
    if (size == 0) {
      throw new IndexOutOfBoundsException("the list has no request yet");
    }
    return newest;
  }

  private VerbsException postError(int errno, Handle queue, int count) {
    long refused = memory.get(JAVA_LONG_UNALIGNED, capacity * stride);
    memory.set(JAVA_LONG_UNALIGNED, capacity * stride, 0);
    int accepted = Math.clamp((refused - first) / stride, 0, count);
    return new VerbsException(
        errno,
        "cannot post request %d of %d to %s: %s"
            .formatted(accepted + 1, count, queue, Errno.describe(errno)),
        accepted);
  }
}
