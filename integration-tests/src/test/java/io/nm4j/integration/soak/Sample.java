package io.nm4j.integration.soak;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** What a process at rest holds, and what it has received so far. */
record Sample(
    long heap,
    long resident,
    long descriptors,
    long threads,
    long mappings,
    long messages,
    long bytes,
    long cancels) {

  /** Collects garbage first. */
  static Sample take(Receiver.Totals totals) throws IOException {
    System.gc();
    long heap =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
            .sum();
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"));
        Stream<String> status = Files.lines(Path.of("/proc/self/status"), ISO_8859_1);
        Stream<String> maps = Files.lines(Path.of("/proc/self/maps"), ISO_8859_1)) {
      String resident = status.filter(line -> line.startsWith("VmRSS:")).findFirst().orElseThrow();
      return new Sample(
          heap,
          Long.parseLong(resident.replaceAll("\\D", "")) << 10,
          descriptors.count(),
          ManagementFactory.getThreadMXBean().getThreadCount(),
          maps.filter(line -> line.contains("memfd:") || line.contains("uverbs")).count(),
          totals.messages().get(),
          totals.bytes().get(),
          totals.cancels().get());
    }
  }

  static Sample parse(String line) {
    long[] n = Stream.of(line.split(" ", -1)).mapToLong(Long::parseLong).toArray();
    return new Sample(n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]);
  }

  /**
   * Throws if, at its lowest in the last quarter of the samples, anything is above its highest in
   * the first half. The heap may differ by a decoder's scratch array and the like, the resident
   * size by what the compiler is doing, and the counts by what is just being closed.
   */
  static void requireFlat(List<Sample> samples) {
    requireFlat(samples, "the heap", Sample::heap, 4 << 20);
    boolean warm = samples.size() >= 16;
    requireFlat(samples, "the resident size", Sample::resident, warm ? 32 << 20 : 128 << 20);
    requireFlat(samples, "the count of descriptors", Sample::descriptors, 2);
    requireFlat(samples, "the count of threads", Sample::threads, 1);
    requireFlat(samples, "the count of shared mappings", Sample::mappings, 3);
  }

  private static void requireFlat(
      List<Sample> samples, String what, ToLongFunction<Sample> measure, long slack) {
    int count = samples.size();
    long early =
        samples.stream().limit(Math.ceilDiv(count, 2)).mapToLong(measure).max().orElseThrow();
    long late =
        samples.stream()
            .skip(count - Math.ceilDiv(count, 4))
            .mapToLong(measure)
            .min()
            .orElseThrow();
    if (late > early + slack) {
      throw new AssertionError("%s grew from %d to %d".formatted(what, early, late));
    }
  }

  String encode() {
    return "%d %d %d %d %d %d %d %d"
        .formatted(heap, resident, descriptors, threads, mappings, messages, bytes, cancels);
  }

  @Override
  public String toString() {
    return "%d messages, %d MiB, %d cancelled receives; heap %d KiB, resident %d MiB, %d descriptors, %d threads, %d mappings"
        .formatted(
            messages,
            bytes >> 20,
            cancels,
            heap >> 10,
            resident >> 20,
            descriptors,
            threads,
            mappings);
  }
}
