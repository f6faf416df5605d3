package io.nm4j.core.protocol.rma;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.TransientThreads;
import io.nm4j.core.progress.EventLoop;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A node's allocated buffers and their windows. Owned by the engine, except where a method says
 * otherwise.
 */
public final class BufferRegistry {
  private static final long GOLDEN_GAMMA = 0x9e3779b97f4a7c15L;

  final EventLoop loop;

  /** Written by whichever thread exposes a buffer, so that a handle works as soon as it exists. */
  final Map<Long, MemoryWindow> windows = new ConcurrentHashMap<>();

  /** Every slice of a buffer has the buffer's scope, and no other memory does. */
  private final Map<MemorySegment.Scope, BufferRegion> byScope = new LinkedHashMap<>();

  private final AtomicLong ids;
  private final Counter allocated;
  private Executor reclaimer = Runnable::run;

  public BufferRegistry(EventLoop loop, RandomGenerator random, Counters counters) {
    this.loop = loop;
    ids = new AtomicLong(random.nextLong());
    allocated = counters.counter("buffers.bytes");
  }

  /**
   * Frees memory on another thread from now on. An engine that is stepped does not, so that its
   * runs repeat exactly. Only before the loop is driven.
   */
  public void reclaimInBackground() {
    reclaimer = new TransientThreads("nm4j-reclaim", 1);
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
    if (region == null || !region.isViewOpen()) {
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

  /** Runs a step of freeing a buffer, off the engine if a thread can be had. */
  void reclaim(Runnable step) {
    try {
      reclaimer.execute(step);
    } catch (RejectedExecutionException noThread) {
      step.run();
    }
  }

  long newId() {
    return ids.addAndGet(GOLDEN_GAMMA);
  }

  void freed(BufferRegion region) {
    byScope.remove(region.segment().scope());
    allocated.add(-region.segment().byteSize());
  }
}
