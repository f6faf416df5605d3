package io.nm4j.core.setting;

import java.time.Duration;
import java.util.List;

/** The settings of the engine. Each driver declares its own. */
public final class EngineSettings {
  public static final Setting<Duration> PEER_TIMEOUT =
      Setting.duration(
          "peer.timeout",
          "10 s",
          Duration.ofMillis(10),
          Duration.ofHours(24),
          "How long connecting, closing or a cut path may last before the gate fails.");

  public static final Setting<Duration> SPIN =
      Setting.duration(
          "spin",
          "200 us",
          Duration.ZERO,
          Duration.ofHours(24),
          "How long an idle thread polls before it sleeps. Unless set, it yields as it polls where a"
              + " job has more ranks than cores.");

  public static final Setting<Long> TAG_WINDOW =
      Setting.size(
          "tag.window",
          "512 KiB",
          32 << 10,
          1 << 30,
          "Undelivered bytes that this node accepts from one gate on one tag.");

  public static final Setting<Long> GATE_BUDGET =
      Setting.size(
          "gate.budget",
          "4 MiB",
          32 << 10,
          1 << 30,
          "Undelivered bytes that this node accepts from one gate on all tags.");

  public static final Setting<Long> NODE_BUDGET =
      Setting.size(
          "node.budget",
          "1 GiB",
          256 << 10,
          1L << 40,
          "The heap that this node spends on unread messages, from all gates. Unless set, it is a"
              + " quarter of the heap.");

  public static final Setting<Long> MESSAGE_LIMIT =
      Setting.size(
          "message.limit",
          "1 GiB",
          16 << 10,
          2047L << 20,
          "The largest message that this node takes onto the heap. receiveInto has no limit.");

  public static final Setting<Integer> SEND_LIMIT =
      Setting.count("send.limit", "131072", 1, 1 << 30, "Sends that may be pending on one gate.");

  public static final Setting<Integer> GATE_LIMIT =
      Setting.count(
          "gate.limit", "16384", 1, 1 << 24, "Gates that are in use or hold unread messages.");

  /** Zero if it is off. */
  public static final Setting<Duration> HEARTBEAT_TIMEOUT =
      new Setting<>(
          "heartbeat.timeout",
          "off, or a time from 100 ms to 24 h",
          "off",
          "How long a peer's engine may be unresponsive before its gate fails.",
          EngineSettings::heartbeatTimeout);

  public static final Setting<Duration> WATCHDOG_THRESHOLD =
      Setting.duration(
          "watchdog.threshold",
          "2 s",
          Duration.ofMillis(10),
          Duration.ofHours(24),
          "How long a callback may block the engine before it is logged and the node is unhealthy.");

  /** The most that {@link #RAILS} can be, and what {@code auto} stands for. */
  public static final int MAX_RAILS = 32;

  public static final Setting<Integer> RAILS =
      new Setting<>(
          "rails",
          "auto, or a number from 1 to " + MAX_RAILS,
          "auto",
          "The most paths that one gate uses at once.",
          EngineSettings::rails);

  /** For the tool alone: it is in no catalogue, so no user can give it. */
  public static final Setting<Boolean> STATUS_CLIENT =
      Setting.flag("status.client", "false", "Whether this node is a run of ping or stat.");

  /** For tests, which play an older peer with it. It is in no catalogue either. */
  public static final Setting<Integer> FEATURES =
      Setting.count(
          "features", "16777215", 0, (1 << 24) - 1, "The features that may be announced.");

  public static final List<Setting<?>> ALL =
      List.of(
          PEER_TIMEOUT,
          SPIN,
          TAG_WINDOW,
          GATE_BUDGET,
          NODE_BUDGET,
          MESSAGE_LIMIT,
          SEND_LIMIT,
          GATE_LIMIT,
          RAILS,
          HEARTBEAT_TIMEOUT,
          WATCHDOG_THRESHOLD);

  private EngineSettings() {}

  private static int rails(String text) {
    return text.strip().equalsIgnoreCase("auto")
        ? MAX_RAILS
        : Setting.count("rails", "1", 1, MAX_RAILS, "").parser().apply(text);
  }

  private static Duration heartbeatTimeout(String text) {
    if (text.strip().equalsIgnoreCase("off")) {
      return Duration.ZERO;
    }
    Duration time = Units.duration(text);
    if (time.toMillis() < 100 || time.compareTo(Duration.ofHours(24)) > 0) {
      throw new IllegalArgumentException("it is out of range");
    }
    return time;
  }
}
