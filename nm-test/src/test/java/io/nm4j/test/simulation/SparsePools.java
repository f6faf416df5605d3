package io.nm4j.test.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.ffi.Native;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.Verbs;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;

/**
 * Returns the pages of each region to the kernel when it is registered. A pool holds only zeros
 * then, so the node sees no difference, and only the pages that packets touch stay resident. That
 * lets one process hold the default pools of a thousand nodes. Not for buffers that hold data.
 */
final class SparsePools {
  private static final long PAGE = 4096;
  private static final long MADV_DONTNEED = 4;
  private static final MemorySegment MADVISE = Native.libc().findOrThrow("madvise");

  private SparsePools() {}

  static Verbs on(Verbs devices) {
    return wrap(Verbs.class, devices);
  }

  private static <T> T wrap(Class<T> type, T target) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (_, method, arguments) -> {
              try {
                return wrapResult(method.invoke(target, arguments));
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }

  private static Object wrapResult(Object result) {
    if (result instanceof MemoryRegion region) {
      MemorySegment pool = region.memory();
      assertThat((int) Native.call(MADVISE, pool.address(), pool.byteSize() & -PAGE, MADV_DONTNEED))
          .isZero();
    }
    return switch (result) {
      case Device device -> wrap(Device.class, device);
      case ProtectionDomain domain -> wrap(ProtectionDomain.class, domain);
      case null, default -> result;
    };
  }
}
