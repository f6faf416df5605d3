package io.nm4j.ibverbs;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Link;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Send buffers that a {@link SendPool} registers when stalled peers hold all of its own. A device
 * needs a buffer until its packet is acknowledged, so those cannot be taken back. They are numbered
 * from 0. Owned by the engine.
 */
final class OverflowBuffers implements AutoCloseable {
  static final int PER_REGION = 8;

  private static final long REGION_BYTES = (long) PER_REGION * Link.PACKET_BYTES;

  private final ProtectionDomain domain;
  private final Counter registeredBytes;
  private final List<MemoryRegion> regions = new ArrayList<>();
  private final CloseStack registrations = new CloseStack();

  /** Kept for reuse after deregistration, because closing an arena pauses every thread. */
  private final List<MemorySegment> memory = new ArrayList<>();

  private @Nullable Arena arena;

  OverflowBuffers(ProtectionDomain domain, Counter registeredBytes) {
    this.domain = domain;
    this.registeredBytes = registeredBytes;
  }

  int size() {
    return regions.size() * PER_REGION;
  }

  MemoryRegion region(int buffer) {
    return regions.get(buffer / PER_REGION);
  }

  static long offset(int buffer) {
    return (long) (buffer % PER_REGION) * Link.PACKET_BYTES;
  }

  /** Adds {@link #PER_REGION} buffers. Returns false if there is no memory that can be locked. */
  @SuppressWarnings("MustBeClosedChecker") // Closed with this object.
  boolean grow() {
    try {
      if (arena == null) {
        arena = Arena.ofShared();
      }
      if (memory.size() == regions.size()) {
        memory.add(arena.allocate(REGION_BYTES, RegisteredMemory.PAGE));
      }
      MemorySegment next = memory.get(regions.size());
      regions.add(registrations.add(domain.register(next, Access.LOCAL_WRITE)));
    } catch (VerbsException | OutOfMemoryError e) {
      return false;
    }
    registeredBytes.add(REGION_BYTES);
    return true;
  }

  /** Unlocks all buffers. None may be in use. */
  void deregister() {
    registeredBytes.add(-REGION_BYTES * regions.size());
    regions.clear();
    registrations.close();
  }

  @Override
  public void close() {
    deregister();
    if (arena != null) {
      arena.close();
    }
  }
}
