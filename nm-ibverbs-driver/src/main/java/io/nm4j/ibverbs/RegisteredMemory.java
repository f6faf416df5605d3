package io.nm4j.ibverbs;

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

/** The regions behind a context's three pools. No peer can address them. */
record RegisteredMemory(
    PoolSizes sizes,
    MemoryRegion receives,
    MemoryRegion sends,
    MemoryRegion datagrams,
    CloseStack cleanup)
    implements AutoCloseable {
  static final String REMEDY = "raise it with \"ulimit -l\" or \"docker run --ulimit memlock=-1\"";

  static final int PAGE = 4096;

  /**
   * Registers as much of {@code ib.memory} as it can get. Half of the limit is left for the
   * device's queues and the user's buffers. Other nodes in the process may hold some of it already,
   * and a privileged process is not bound by it, so the size is found by trial.
   */
  static RegisteredMemory register(
      Device device, ProtectionDomain domain, Settings settings, int ports)
      throws UnusableException {
    long limit = device.lockedMemoryLimit();
    long bytes =
        Math.clamp(limit / 2 / ports, PoolSizes.MIN_MEMORY, settings.get(IbverbsSettings.MEMORY));
    while (true) {
      try {
        return register(domain, PoolSizes.of(device.limits(), settings, bytes));
      } catch (VerbsException e) {
        boolean limited = e.errno() == VerbsException.ENOMEM || e.errno() == VerbsException.EPERM;
        if (!limited || (bytes == PoolSizes.MIN_MEMORY && limit == Long.MAX_VALUE)) {
          throw e;
        }
        if (bytes == PoolSizes.MIN_MEMORY) {
          throw new UnusableException(
              "cannot register even %s on %s: the locked-memory limit is %s; %s (8 MiB is enough)"
                  .formatted(
                      Units.formatSize(bytes), device.name(), Units.formatSize(limit), REMEDY),
              e);
        }
        bytes = Math.max(PoolSizes.MIN_MEMORY, bytes / 2);
      }
    }
  }

  @SuppressWarnings("MustBeClosedChecker") // The teardown closes the arena.
  private static RegisteredMemory register(ProtectionDomain domain, PoolSizes sizes) {
    CloseStack cleanup = new CloseStack();
    try {
      Arena arena = cleanup.add(Arena.ofShared());
      var receives = arena.allocate((long) sizes.receives() * Link.PACKET_BYTES, PAGE);
      var sends = arena.allocate((long) sizes.sends() * Link.PACKET_BYTES, PAGE);
      var datagrams = arena.allocate(UdEndpoint.poolBytes(sizes.datagrams()), PAGE);
      return new RegisteredMemory(
          sizes,
          cleanup.add(domain.register(receives, Access.LOCAL_WRITE)),
          cleanup.add(domain.register(sends, Access.LOCAL_WRITE)),
          cleanup.add(domain.register(datagrams, Access.LOCAL_WRITE)),
          cleanup);
    } catch (RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
