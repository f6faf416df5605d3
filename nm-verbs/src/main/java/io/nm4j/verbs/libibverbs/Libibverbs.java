package io.nm4j.verbs.libibverbs;

import static io.nm4j.ffi.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.ffi.Errno;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import java.io.File;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** This machine's RDMA devices. Safe for any thread. */
public final class Libibverbs implements Verbs {
  private Libibverbs() {}

  /**
   * Loads the library.
   *
   * @throws VerbsException if it cannot be used here, saying why and what to do
   */
  public static Verbs load() {
    IbvFunction.LIBRARY.requireLoaded();
    return new Libibverbs();
  }

  /** The devices in sysfs, whether or not the library is there or can open them. */
  public static List<String> kernelDevices() {
    String[] names = new File("/sys/class/infiniband").list();
    return names == null ? List.of() : Arrays.stream(names).sorted().toList();
  }

  @Override
  public List<String> deviceNames() {
    try (DeviceList list = new DeviceList()) {
      return List.copyOf(list.devices.keySet());
    }
  }

  @Override
  public Device open(String name) {
    try (DeviceList list = new DeviceList()) {
      Long device = list.devices.get(name);
      if (device == null) {
        throw new VerbsException(
            VerbsException.ENODEV,
            "there is no RDMA device %s; this machine has %s"
                .formatted(name, list.devices.isEmpty() ? "none" : list.devices.keySet()));
      }
      Context context =
          new Context(name, IbvFunction.IBV_OPEN_DEVICE.create("open " + name, device));
      try {
        return new NativeDevice(context);
      } catch (RuntimeException e) {
        context.close();
        throw e;
      }
    }
  }

  private static final class DeviceList implements AutoCloseable {
    final Map<String, Long> devices = new LinkedHashMap<>();
    private final long list = IbvFunction.IBV_GET_DEVICE_LIST.call(0);

    DeviceList() {
      if (list == 0) {
        // ENOSYS means a kernel without RDMA support, which simply has no devices.
        if (Errno.last() != Errno.ENOSYS) {
          throw IbvFunction.IBV_GET_DEVICE_LIST.failure("list RDMA devices", Errno.last());
        }
        return;
      }
      for (long at = list; MEMORY.get(JAVA_LONG, at) != 0; at += Long.BYTES) {
        long device = MEMORY.get(JAVA_LONG, at);
        devices.put(MEMORY.getString(IbvFunction.IBV_GET_DEVICE_NAME.call(device)), device);
      }
    }

    @Override
    public void close() {
      if (list != 0) {
        IbvFunction.IBV_FREE_DEVICE_LIST.call(list);
      }
    }
  }
}
