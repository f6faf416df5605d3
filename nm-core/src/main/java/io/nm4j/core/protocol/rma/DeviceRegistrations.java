package io.nm4j.core.protocol.rma;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.Units;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One piece of memory, registered with each device as it is first needed. Owned by the engine. */
final class DeviceRegistrations {
  private static final Log CANNOT_REGISTER = Log.warning();

  private final MemorySegment memory;
  private final Rdma.Rights rights;
  private final Map<Rdma.Domain, Optional<Rdma.Registration>> byDomain = new LinkedHashMap<>();

  DeviceRegistrations(MemorySegment memory, Rdma.Rights rights) {
    this.memory = memory;
    this.rights = rights;
  }

  /** Null if the device refuses, which is logged once: the bytes are then copied. */
  Rdma.@Nullable Registration in(Rdma.Domain domain) {
    return byDomain.computeIfAbsent(domain, this::register).orElse(null);
  }

  void close() {
    byDomain.values().forEach(registration -> registration.ifPresent(Rdma.Registration::close));
    byDomain.clear();
  }

  private Optional<Rdma.Registration> register(Rdma.Domain domain) {
    try {
      return Optional.of(domain.register(memory, rights));
    } catch (UnusableException e) {
      CANNOT_REGISTER.log(
          "a buffer of {} will be copied instead of moved by RDMA: {}",
          Units.formatSize(memory.byteSize()),
          e.getMessage());
      return Optional.empty();
    }
  }
}
