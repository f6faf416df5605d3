package io.nm4j.core.setting;

import java.time.Duration;
import java.util.List;

/** The settings of a job of ranks. They are declared here so that every node knows their names. */
public final class JobSettings {
  public static final Setting<Duration> TIMEOUT =
      Setting.duration(
          "join.timeout",
          "120 s",
          Duration.ofMillis(10),
          Duration.ofHours(24),
          "How long World.join waits for the launcher and for the other ranks.");

  public static final Setting<Integer> PRECONNECT =
      Setting.count(
          "join.preconnect",
          "64",
          0,
          4096,
          "The largest job that prepares all its connections while joining. Larger jobs connect"
              + " on first use. It must be the same on every rank.");

  public static final Setting<Boolean> COUNTERS =
      Setting.flag(
          "world.counters",
          "false",
          "Whether a rank prints its node's counters on standard error when its World closes.");

  public static final List<Setting<?>> ALL = List.of(TIMEOUT, PRECONNECT, COUNTERS);

  private JobSettings() {}
}
