package io.nm4j.ffi;

import java.util.Optional;
import java.util.Set;

/** Says whether native code can be used here, without making a restricted call. */
final class Platform {
  private static final Set<String> ARCHITECTURES = Set.of("amd64", "x86_64", "aarch64");

  private Platform() {}

  /** Why nm4j's native code cannot run on this system, or empty if it can. */
  static Optional<String> unsupported() {
    String os = System.getProperty("os.name", "unknown");
    String architecture = System.getProperty("os.arch", "unknown");
    if (os.equals("Linux") && ARCHITECTURES.contains(architecture)) {
      return Optional.empty();
    }
    return Optional.of(
        "%s on %s is unsupported: native drivers need Linux on x86-64 or aarch64"
            .formatted(os, architecture));
  }

  static boolean isArm() {
    return "aarch64".equals(System.getProperty("os.arch"));
  }
}
