package io.nm4j.verbs.libibverbs;

import static io.nm4j.ffi.Native.MEMORY;

import io.nm4j.verbs.Device;
import io.nm4j.verbs.Resource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The devices that librdmacm opens for the life of the process. Safe for any thread. */
final class CmDevices {
  private static final Map<Long, Device> BY_CONTEXT = new ConcurrentHashMap<>();

  private CmDevices() {}

  static Device of(long context) {
    return BY_CONTEXT.computeIfAbsent(context, CmDevices::wrap);
  }

  private static Device wrap(long pointer) {
    long device = new Struct(Structs.CONTEXT_HEAD, pointer).get("device");
    Context context =
        new Context(MEMORY.getString(IbvFunction.IBV_GET_DEVICE_NAME.call(device)), pointer);
    context.resources.put(pointer, new CloseBlocker());
    return new NativeDevice(context);
  }

  /** Stays among the device's resources, so that the device refuses to close. */
  private static final class CloseBlocker implements Resource {
    @Override
    public void close() {}

    @Override
    public String toString() {
      return CmFunction.LIBRARY + ", which owns the device";
    }
  }
}
