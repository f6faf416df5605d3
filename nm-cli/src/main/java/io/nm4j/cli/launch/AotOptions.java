package io.nm4j.cli.launch;

import java.util.List;
import java.util.regex.Pattern;

/**
 * The JVM options that are known to work with the AOT cache. With some others a JVM refuses to
 * start, or drops the JDK's own class archive too. So any other option turns the cache off, which
 * also lets a user's options for CDS or AOT win.
 */
final class AotOptions {
  private static final Pattern COMPATIBLE =
      Pattern.compile(
          String.join(
              "|",
              // Many of the JDK's own properties change state that the cache has stored.
              "-D(?!java\\.|jdk\\.|sun\\.).*",
              "-Djava\\.(io\\.tmpdir|library\\.path|net\\.|util\\.logging\\.).*",
              // The cache needs compressed pointers, which a heap of 32 GiB turns off.
              "-Xm[sxn](([12]?\\d|3[01])[gG]|([12]?\\d{1,4})[mM]|\\d{1,7}[kK]|\\d{1,10})",
              "-Xss\\w+",
              "-[ed]a(:.*)?",
              "--enable-preview",
              "-verbose:(gc|class)",
              "-Xlog:(gc|class).*",
              "-XX:\\+Use(G1|Serial|Parallel)GC",
              "-XX:[+-](AlwaysPreTouch|UsePerfData|UseNUMA|UseTransparentHugePages)",
              "-XX:[+-](Exit|HeapDump)OnOutOfMemoryError",
              "-XX:(ActiveProcessorCount|MaxDirectMemorySize|MaxGCPauseMillis)=\\w+",
              "-XX:(ParallelGCThreads|ConcGCThreads|CICompilerCount|TieredStopAtLevel)=\\d+"));

  private AotOptions() {}

  static boolean allow(List<String> options) {
    return options.stream().allMatch(COMPATIBLE.asMatchPredicate());
  }
}
