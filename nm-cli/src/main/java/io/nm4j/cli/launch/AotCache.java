package io.nm4j.cli.launch;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Starts ranks from the JVM's ahead-of-time cache of the library, and has that cache built when it
 * is missing. No method fails, since a job runs the same without it. Immutable.
 *
 * <p>The {@code nm4j} script names the entry, because the tool's own JVM starts from it too. The
 * script has checked that no other user can write there.
 */
public final class AotCache {
  private static final String ENTRY_PROPERTY = "io.nm4j.cli.aot";

  /** A build that failed or was killed is not tried again sooner than this. */
  static final Duration RETRY_INTERVAL = Duration.ofMinutes(5);

  private static final List<String> OPTIONS =
      List.of(
          // A JVM that rejects the cache runs without it, and would say so on standard output.
          "-Xlog:aot*=off,cds*=off",
          // At its own address the cache needs no patching, and ranks share its pages.
          "-XX:+UnlockDiagnosticVMOptions",
          "-XX:ArchiveRelocationMode=0");

  /**
   * Where ranks outnumber cores, compiling code that runs only at the start takes a core from a
   * rank. Hot code still reaches the optimising compiler, and the cache names nm4j's in advance.
   */
  static final List<String> PROFILE_LATER =
      List.of(
          "-XX:Tier3InvocationThreshold=2000",
          "-XX:Tier3MinInvocationThreshold=1000",
          "-XX:Tier3CompileThreshold=20000");

  private static final String DETACH_SCRIPT = "nice -n 19 \"$@\" </dev/null >\"$0\" 2>&1 &";
  private static final Set<String> INHERITED_VARIABLES =
      Set.of("PATH", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE");

  private final @Nullable AotEntry entry;
  private final boolean intact;

  AotCache(@Nullable AotEntry entry) {
    this.entry = entry;
    intact = entry != null && entry.isIntact();
  }

  /** The cache that the script named. It does nothing if the script named none. */
  public static AotCache open() {
    String entry = System.getProperty(ENTRY_PROPERTY, "");
    return new AotCache(entry.isEmpty() ? null : new AotEntry(Path.of(entry)));
  }

  /**
   * The program with the cache, or unchanged if the cache could alter what it does.
   *
   * @param ranks how many are known to start on this host
   */
  public Program apply(Program program, int ranks) {
    if (entry == null || !intact) {
      return program;
    }
    entry.markUsed();
    ClassPath library = ClassPath.library();
    ClassPath own = program.classPath().without(library);
    if (!AotOptions.allow(program.jvmOptions()) || ClassPathOrder.matters(own, library)) {
      return program;
    }
    Path file = entry.file(program.isSource() ? AotEntry.Use.SOURCE : AotEntry.Use.RANK);
    var options = new ArrayList<>(OPTIONS);
    options.add("-XX:AOTCache=" + file);
    if (ranks > Runtime.getRuntime().availableProcessors()) {
      options.addAll(PROFILE_LATER);
    }
    // The JVM accepts a cache only if the class path starts with the one that was recorded.
    return new Program(program.main(), library.then(own), program.jvmOptions(), program.arguments())
        .withDefaults(options);
  }

  /** Starts a builder at the lowest priority, which outlives this process, unless one has been. */
  public void buildIfMissing() {
    if (entry == null || intact) {
      return;
    }
    try {
      if (claim(entry.log())) {
        var command = new ArrayList<>(List.of("/bin/sh", "-c", DETACH_SCRIPT));
        command.add(entry.log().toString());
        command.addAll(AotBuilder.program(entry).command());
        var builder = new ProcessBuilder(command).directory(entry.parent().toFile());
        builder.environment().keySet().retainAll(INHERITED_VARIABLES);
        var _ = builder.start().onExit().join();
      }
    } catch (IOException _) {
      // The directory is read-only or full.
    }
  }

  /** Keeps the many ranks that a cluster's launcher starts from starting a builder each. */
  static boolean claim(Path log) throws IOException {
    try {
      Files.createFile(log);
      return true;
    } catch (FileAlreadyExistsException _) {
      Instant now = Instant.now();
      Duration age = Duration.between(Files.getLastModifiedTime(log).toInstant(), now).abs();
      if (age.compareTo(RETRY_INTERVAL) < 0) {
        return false;
      }
      Files.setLastModifiedTime(log, FileTime.from(now));
      return true;
    }
  }
}
