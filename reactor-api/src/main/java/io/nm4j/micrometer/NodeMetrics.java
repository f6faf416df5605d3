package io.nm4j.micrometer;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.nm4j.Node;
import io.nm4j.core.driver.DriverNames;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * A node's counters as meters named {@code nm4j.*}. They are read when the registry is, and cost a
 * message nothing. Safe for any thread. Add {@code micrometer-core} to use it.
 *
 * {@snippet :
 * new NodeMetrics(node).bindTo(registry);
 * }
 */
@SuppressWarnings("exports") // Only its users need Micrometer, and they require it themselves.
public final class NodeMetrics implements MeterBinder {
  private static final String PREFIX = "nm4j.";
  private static final List<String> TOTALS =
      List.of(
          "messages.sent",
          "messages.received",
          "bytes.sent",
          "bytes.received",
          "credit.stalls",
          "connections.refused",
          "links.refused");
  private static final List<String> LEVELS =
      List.of("sends.pending", "messages.waiting", "connections.open");
  private static final List<String> DRIVERS =
      Stream.concat(DriverNames.ALL.stream(), Stream.of(DriverNames.SELF)).toList();

  /** A snapshot visits every gate, so the meters of one reading share it. */
  private static final long FRESH_NANOS = 100_000_000;

  private record Snapshot(Map<String, Long> counters, long taken) {}

  private final Node node;
  private final Tags tags;
  private volatile Snapshot snapshot;

  /** Meters with no tags of their own. */
  public NodeMetrics(Node node) {
    this(node, Tags.empty());
  }

  /** Takes tags that tell this node's meters from another's. */
  public NodeMetrics(Node node, Iterable<Tag> tags) {
    this.node = Objects.requireNonNull(node);
    this.tags = Tags.of(tags);
    snapshot = new Snapshot(Map.of(), System.nanoTime() - FRESH_NANOS);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    // A meter holds its object weakly, and nobody need keep this binder: so name the node.
    for (String name : TOTALS) {
      FunctionCounter.builder(PREFIX + name, node, reader(name, 1)).tags(tags).register(registry);
    }
    FunctionCounter.builder(PREFIX + "credit.stalled", node, reader("credit.stalled.nanos", 1e-9))
        .baseUnit("seconds")
        .tags(tags)
        .register(registry);
    for (String name : LEVELS) {
      Gauge.builder(PREFIX + name, node, reader(name, 1)).tags(tags).register(registry);
    }
    for (String driver : DRIVERS) {
      Gauge.builder(PREFIX + "gates", node, owner -> gatesOn(owner, driver))
          .tags(tags.and("driver", driver))
          .register(registry);
    }
  }

  private ToDoubleFunction<Node> reader(String name, double scale) {
    return _ -> counters().getOrDefault(name, 0L) * scale;
  }

  private Map<String, Long> counters() {
    Snapshot last = snapshot;
    long now = System.nanoTime();
    if (now - last.taken >= FRESH_NANOS) {
      last = new Snapshot(node.counters(), now);
      snapshot = last;
    }
    return last.counters;
  }

  private static double gatesOn(Node node, String driver) {
    return (double) node.gates().stream().filter(gate -> gate.driver().equals(driver)).count();
  }
}
