package io.nm4j.core.protocol.rma;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.progress.EventLoop;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A node's allocated buffers and their windows. Owned by the engine, except for {@link #allocate}.
 */
public final class BufferRegistry {
  private static final long GOLDEN_GAMMA = 0x9e3779b97f4a7c15L;

  final EventLoop loop;
  final Long2ObjectHashMap<MemoryWindow> windows = new Long2ObjectHashMap<>();

  /** Every slice of a buffer has the buffer's scope, and no other memory does. */
  private final Map<MemorySegment.Scope, BufferRegion> byScope = new LinkedHashMap<>();

  private final AtomicLong ids;
  private final Counter allocated;

  public BufferRegistry(EventLoop loop, RandomGenerator random, Counters counters) {
    this.loop = loop;
    ids = new AtomicLong(random.nextLong());
    allocated = counters.counter("buffers.bytes");
  }

  /**
   * Makes a buffer of zeros. Any thread.
   *
   * @param direct whether a driver could move it without copying
   */
  public BufferRegion allocate(long size, boolean direct) {
    BufferRegion region =
        new BufferRegion(this, direct ? BufferPages.shareable(size) : BufferPages.plain(size));
    Runnable register =
        () -> {
          byScope.put(region.segment().scope(), region);
          allocated.add(size);
        };
    if (loop.inLoop()) {
      // A send from the same callback starts at once, and must find it.
      register.run();
    } else {
      loop.submit(register);
    }
    return region;
  }

  /** The buffer that a segment is part of, kept until its {@link BufferRegion#release}; or null. */
  public @Nullable BufferRegion retain(MemorySegment segment) {
    BufferRegion region = byScope.isEmpty() ? null : byScope.get(segment.scope());
    if (region == null || !segment.scope().isAlive()) {
      return null;
    }
    region.retain();
    return region;
  }

  /** Takes all memory away from the devices, before the drivers close. */
  public void deregister() {
    List.copyOf(byScope.values()).forEach(BufferRegion::deregister);
  }

  /** The drivers have closed, so requests that they never finished hold nothing. */
  public void abandonUsers() {
    List.copyOf(byScope.values()).forEach(BufferRegion::abandonUsers);
  }

  long newId() {
    return ids.addAndGet(GOLDEN_GAMMA);
  }

  void freed(BufferRegion region) {
    byScope.remove(region.segment().scope());
    allocated.add(-region.segment().byteSize());
  }
}
