package io.nm4j.verbs.libibverbs;

import io.nm4j.ffi.Limits;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads from /proc and /sys what libibverbs has no call for. */
final class KernelFiles {
  private static final int CAP_IPC_LOCK = 14;

  private KernelFiles() {}

  static long lockedMemoryLimit() {
    return isExempt(read(Path.of("/proc/self/status")), read(Path.of("/proc/self/uid_map")))
        ? Long.MAX_VALUE
        : Limits.lockedMemory();
  }

  /** The capability lifts the limit only in the initial user namespace, which maps every id. */
  static boolean isExempt(String status, String uidMap) {
    return uidMap.strip().matches("0\\s+0\\s+4294967295")
        && status
            .lines()
            .filter(line -> line.startsWith("CapEff:"))
            .mapToLong(line -> Long.parseUnsignedLong(line.substring(7).strip(), 16))
            .anyMatch(capabilities -> (capabilities & 1L << CAP_IPC_LOCK) != 0);
  }

  static boolean sharesProcessors(String device) {
    return sharesProcessors(
        read(Path.of("/proc/self/status")),
        read(Path.of("/sys/class/infiniband", device, "device/local_cpus")));
  }

  /** True also if either mask is unknown, as a software device's is. */
  static boolean sharesProcessors(String status, String deviceMask) {
    return deviceMask.isBlank()
        || status
            .lines()
            .filter(line -> line.startsWith("Cpus_allowed:"))
            .allMatch(
                line ->
                    mask(line.substring(line.indexOf(':') + 1)).and(mask(deviceMask)).signum()
                        != 0);
  }

  private static BigInteger mask(String hexadecimal) {
    return new BigInteger(hexadecimal.strip().replace(",", ""), 16);
  }

  static Map<String, Long> counters(String device, int port) {
    Map<String, Long> counters = new TreeMap<>();
    for (String group : List.of("counters", "hw_counters")) {
      Path folder = Path.of("/sys/class/infiniband", device, "ports", "" + port, group);
      try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
        for (Path file : files) {
          String name = String.valueOf(file.getFileName());
          String value = read(file).strip();
          if (value.matches("\\d+") && !name.equals("lifespan")) {
            counters.put(name, Long.parseUnsignedLong(value));
          }
        }
      } catch (IOException _) {
        // A device may have either group, both or neither.
      }
    }
    return Collections.unmodifiableMap(counters);
  }

  private static String read(Path file) {
    try {
      return Files.readString(file, StandardCharsets.ISO_8859_1);
    } catch (IOException _) {
      return "";
    }
  }
}
