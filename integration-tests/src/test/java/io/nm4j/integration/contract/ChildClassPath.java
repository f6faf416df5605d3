package io.nm4j.integration.contract;

import java.io.File;
import java.util.Arrays;
import java.util.stream.Collectors;

/** The class path for a child JVM that runs nm4j. */
public final class ChildClassPath {
  /** DiSNI's tests bring SLF4J with no backend. Reactor would find it, and it would complain. */
  public static final String VALUE =
      Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
          .filter(entry -> !new File(entry).getName().startsWith("slf4j-"))
          .collect(Collectors.joining(File.pathSeparator));

  private ChildClassPath() {}
}
