package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.NetworkFilter;
import io.nm4j.core.setting.Settings;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import io.nm4j.verbs.libibverbs.Libibverbs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Every RDMA port that the driver can see, and whether it would use each. Immutable.
 *
 * @param unopened why each device that is listed would not open
 * @param lockedMemoryLimit the limit that applies to this process, or {@code Long.MAX_VALUE}
 * @param memoryPerPort what the driver would like to register
 */
public record PortListing(
    boolean software,
    List<Entry> ports,
    Map<String, String> unopened,
    long lockedMemoryLimit,
    long memoryPerPort) {

  /**
   * One port.
   *
   * @param wanted whether {@code ib.device} includes it
   * @param chosenGids the indexes that the driver would use, best first
   * @param obstacle why the driver cannot use it, and after a semicolon what to do
   */
  public record Entry(
      String device,
      int number,
      Port port,
      List<GidEntry> gids,
      boolean wanted,
      List<Integer> chosenGids,
      @Nullable String obstacle) {
    public String name() {
      return new PortName(device, number).toString();
    }

    public boolean inUse() {
      return wanted && obstacle == null;
    }
  }

  /** Lists the devices that the settings select. Fails if libibverbs cannot be loaded. */
  public static PortListing query(Settings settings) throws UnusableException {
    NetworkFilter wanted = settings.get(IbverbsSettings.DEVICE);
    try {
      return SoftwareDevice.isNamedBy(wanted)
          ? query(SoftwareDevice.fabric(wanted), true, NetworkFilter.ALL, settings)
          : query(Libibverbs.load(), false, wanted, settings);
    } catch (VerbsException e) {
      throw new UnusableException(String.valueOf(e.getMessage()), e);
    }
  }

  private static PortListing query(
      Verbs verbs, boolean software, NetworkFilter wanted, Settings settings) {
    List<Entry> ports = new ArrayList<>();
    Map<String, String> unopened = new TreeMap<>();
    long limit = Long.MAX_VALUE;
    for (String name : verbs.deviceNames()) {
      try (Device device = verbs.open(name)) {
        limit = Math.min(limit, device.lockedMemoryLimit());
        for (int number = 1; number <= device.limits().ports(); number++) {
          ports.add(entry(device, number, wanted, settings));
        }
      } catch (VerbsException e) {
        unopened.put(name, String.valueOf(e.getMessage()));
      }
    }
    return new PortListing(software, ports, unopened, limit, settings.get(IbverbsSettings.MEMORY));
  }

  private static Entry entry(Device device, int number, NetworkFilter filter, Settings settings) {
    List<Integer> chosen = List.of();
    String obstacle = null;
    try {
      chosen =
          UsablePort.of(device, number, settings).configs().stream()
              .map(config -> config.gid().index())
              .distinct()
              .toList();
    } catch (UnusableException e) {
      obstacle = e.getMessage();
    }
    boolean wanted = PortSelector.accepts(filter, device, number);
    return new Entry(
        device.name(), number, device.port(number), device.gids(number), wanted, chosen, obstacle);
  }
}
