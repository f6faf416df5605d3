package io.nm4j.ibverbs;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.setting.Units;
import io.nm4j.udconnect.datagram.UdEndpoint;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import org.jspecify.annotations.Nullable;

/** The regions behind a context's three pools. No peer can address them. Owned by the engine. */
final class RegisteredMemory implements AutoCloseable {
  static final String REMEDY = "raise it with \"ulimit -l\" or \"docker run --ulimit memlock=-1\"";
  static final int PAGE = 4096;

  final PoolSizes sizes;
  final MemoryRegion receives;
  final MemoryRegion sends;
  final MemoryRegion datagrams;
  private final CloseStack cleanup = new CloseStack();
  private final ProtectionDomain domain;
  private final int access;
  private final Counter registered;
  private final Arena arena;
  private long bytes;

  @SuppressWarnings("MustBeClosedChecker") // Closed with this object.
  private RegisteredMemory(
      ProtectionDomain domain, PoolSizes sizes, int access, Counter registered) {
    this.domain = domain;
    this.sizes = sizes;
    this.access = access;
    this.registered = registered;
    arena = cleanup.add(Arena.ofShared());
    try {
      receives = add((long) sizes.receives() * Link.PACKET_BYTES);
      sends = add((long) sizes.sends() * Link.PACKET_BYTES);
      datagrams = add(UdEndpoint.poolBytes(sizes.datagrams()));
    } catch (RuntimeException | OutOfMemoryError e) {
      close();
      throw e;
    }
  }

  /**
   * Registers as much of {@code ib.memory} as it can get. Half of the limit is left for the
   * device's queues and the user's buffers. Other nodes in the process may hold some of it already,
   * and a privileged process is not bound by it, so the size is found by trial.
   */
  static RegisteredMemory register(
      Device device, ProtectionDomain domain, Settings settings, int ports, Counter registered)
      throws UnusableException {
    long limit = device.lockedMemoryLimit();
    long bytes =
        Math.clamp(limit / 2 / ports, PoolSizes.MIN_MEMORY, settings.get(IbverbsSettings.MEMORY));
    int access = Access.LOCAL_WRITE | IbverbsSettings.ordering(settings);
    while (true) {
      try {
        PoolSizes sizes = PoolSizes.of(device.limits(), settings, bytes, limit, ports);
        return new RegisteredMemory(domain, sizes, access, registered);
      } catch (VerbsException e) {
        boolean limited = e.errno() == VerbsException.ENOMEM || e.errno() == VerbsException.EPERM;
        if (!limited || (bytes == PoolSizes.MIN_MEMORY && limit == Long.MAX_VALUE)) {
          throw e;
        }
        if (bytes == PoolSizes.MIN_MEMORY) {
          throw new UnusableException(
              "cannot register even %s on %s: the locked-memory limit is %s; %s (8 MiB serves about 300 connections)"
                  .formatted(
                      Units.formatSize(bytes), device.name(), Units.formatSize(limit), REMEDY),
              e);
        }
        bytes = Math.max(PoolSizes.MIN_MEMORY, bytes / 2);
      }
    }
  }

  long bytes() {
    return bytes;
  }

  /** A further region to receive into, or null if it cannot be locked. */
  @Nullable MemoryRegion moreReceives(long size) {
    try {
      return add(size);
    } catch (VerbsException | OutOfMemoryError e) {
      return null;
    }
  }

  @Override
  public void close() {
    registered.add(-bytes);
    bytes = 0;
    cleanup.close();
  }

  private MemoryRegion add(long size) {
    MemoryRegion region = cleanup.add(domain.register(arena.allocate(size, PAGE), access));
    bytes += size;
    registered.add(size);
    return region;
  }
}
