package io.nm4j.integration.contract;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What this process holds that a closed node must have given back. */
record Footprint(long threads, long descriptors, long sharedMappings) {
  private static final Path MAPS = Path.of("/proc/self/maps");

  static Footprint now() {
    try (Stream<Path> descriptors = Files.list(Path.of("/dev/fd"));
        Stream<String> mappings = Files.exists(MAPS) ? Files.lines(MAPS) : Stream.empty()) {
      return new Footprint(
          Thread.getAllStackTraces().keySet().stream()
              .filter(thread -> thread.getName().startsWith("nm4j"))
              .count(),
          descriptors.count(),
          mappings.filter(line -> line.contains("memfd:") || line.contains("uverbs")).count());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  boolean isWithin(Footprint baseline) {
    return threads <= baseline.threads
        && descriptors <= baseline.descriptors
        && sharedMappings <= baseline.sharedMappings;
  }
}
