package io.nm4j.core.driver;

import java.util.List;

/** The names of the drivers, as URLs, settings and counters spell them. */
public final class DriverNames {
  public static final String SHM = "shm";
  public static final String IBVERBS = "ibverbs";
  public static final String TCP = "tcp";

  /** Stands for a driver on the gate from a node to itself. */
  public static final String SELF = "self";

  /** Those that a node can run, best first. */
  public static final List<String> ALL = List.of(SHM, IBVERBS, TCP);

  private DriverNames() {}
}
