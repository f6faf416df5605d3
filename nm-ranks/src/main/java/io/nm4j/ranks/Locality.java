package io.nm4j.ranks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Where a rank runs, read from Linux's /proc. On other systems each field is empty.
 *
 * @param host the same for all processes of one running kernel
 * @param network the network namespace, outside which loopback does not reach
 * @param cores the cores that it is allowed on
 */
record Locality(String host, String network, String cores) {
  static Locality here() {
    try {
      String cores =
          Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1).stream()
              .filter(line -> line.startsWith("Cpus_allowed_list:"))
              .map(line -> line.substring(line.indexOf(':') + 1).strip())
              .findFirst()
              .orElse("");
      return new Locality(
          Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip(),
          Files.readSymbolicLink(Path.of("/proc/self/ns/net")).toString(),
          cores);
    } catch (IOException | UnsupportedOperationException noProc) {
      return new Locality("", "", "");
    }
  }

  static Locality parse(String text) throws IOException {
    String[] fields = text.split("/", -1);
    if (fields.length != 3) {
      throw new IOException("another rank gave its place as \"" + text + "\"");
    }
    return new Locality(fields[0], fields[1], fields[2]);
  }

  String encode() {
    return host + "/" + network + "/" + cores;
  }

  boolean sharesLoopbackWith(Locality other) {
    return host.equals(other.host) && network.equals(other.network);
  }

  /** False for ranks that a launcher has bound to cores of their own. */
  boolean sharesCoresWith(Locality other) {
    return host.equals(other.host) && cores.equals(other.cores);
  }
}
