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
    Sizing sizing,
    MemoryRegion receives,
    MemoryRegion sends,
    MemoryRegion datagrams,
    Teardown teardown)
    implements AutoCloseable {
  static final String REMEDY = "raise it with \"ulimit -l\" or \"docker run --ulimit memlock=-1\"";

  private static final int PAGE = 4096;

  /**
   * Registers as much of {@code ib.memory} as it can get. Half of the limit is left for the
   * device's queues and the user's buffers. Other nodes in the process may hold some of it already,
   * and a privileged process is not bound by it, so only trying tells.
   */
  static RegisteredMemory register(
      Device device, ProtectionDomain domain, Settings settings, int ports)
      throws UnusableException {
    long limit = device.lockedMemoryLimit();
    long bytes =
        Math.clamp(limit / 2 / ports, Sizing.LEAST_MEMORY, settings.get(IbverbsSettings.MEMORY));
    while (true) {
      try {
        return register(domain, Sizing.of(device.limits(), settings, bytes));
      } catch (VerbsException e) {
        boolean limited = e.errno() == VerbsException.ENOMEM || e.errno() == VerbsException.EPERM;
        if (!limited || (bytes == Sizing.LEAST_MEMORY && limit == Long.MAX_VALUE)) {
          throw e;
        }
        if (bytes == Sizing.LEAST_MEMORY) {
          throw new UnusableException(
              "cannot register even %s on %s: the locked-memory limit is %s; %s (8 MiB is enough)"
                  .formatted(
                      Units.formatSize(bytes), device.name(), Units.formatSize(limit), REMEDY),
              e);
        }
        bytes = Math.max(Sizing.LEAST_MEMORY, bytes / 2);
      }
    }
  }

  @SuppressWarnings("MustBeClosedChecker") // The teardown closes the arena.
  private static RegisteredMemory register(ProtectionDomain domain, Sizing sizing) {
    Teardown teardown = new Teardown();
    try {
      Arena arena = teardown.add(Arena.ofShared());
      var receives = arena.allocate((long) sizing.receives() * Link.PACKET_BYTES, PAGE);
      var sends = arena.allocate((long) sizing.sends() * Link.PACKET_BYTES, PAGE);
      var datagrams = arena.allocate(UdEndpoint.poolBytes(sizing.datagrams()), PAGE);
      return new RegisteredMemory(
          sizing,
          teardown.add(domain.register(receives, Access.LOCAL_WRITE)),
          teardown.add(domain.register(sends, Access.LOCAL_WRITE)),
          teardown.add(domain.register(datagrams, Access.LOCAL_WRITE)),
          teardown);
    } catch (RuntimeException e) {
      teardown.close();
      throw e;
    }
  }

  @Override
  public void close() {
    teardown.close();
  }
}
