package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvContext;
import io.nm4j.verbs.Device;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** A device, open for the life of the process. Its lock guards creating and destroying on it. */
final class DeviceContext extends IbvContext {
  private static final Map<Device, DeviceContext> ALL = new HashMap<>();

  final Device device;
  final Object lock = new Object();

  private DeviceContext(Device device) throws IOException {
    // DiSNI uses the descriptor only to tell devices apart.
    super(device.eventDescriptor(), 1);
    this.device = device;
  }

  static DeviceContext of(Device device) throws IOException {
    synchronized (ALL) {
      DeviceContext context = ALL.get(device);
      if (context == null) {
        context = new DeviceContext(device);
        ALL.put(device, context);
      }
      return context;
    }
  }
}
