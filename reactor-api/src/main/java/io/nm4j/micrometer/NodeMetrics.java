package io.nm4j.micrometer;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.nm4j.Node;
import io.nm4j.NodeHealth;
import io.nm4j.Rail;
import io.nm4j.core.driver.DriverNames;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import reactor.core.Disposable;
import reactor.core.Disposables;

/**
 * A node's counters as meters named {@code nm4j.*}. They are read when the registry is, and cost a
 * message nothing. They are removed when the node or this binder closes, and they replace any
 * meters with the same names and tags, so a node that is opened again is measured again. Safe for
 * any thread. Add {@code micrometer-core} to use it.
 *
 * {@snippet :
 * new NodeMetrics(node).bindTo(registry);
 * }
 */
@SuppressWarnings("exports") // Only its users need Micrometer, and they require it themselves.
public final class NodeMetrics implements MeterBinder, AutoCloseable {
  private static final String PREFIX = "nm4j.";
  private static final List<String> TOTALS =
      List.of(
          "messages.sent",
          "messages.received",
          "bytes.sent",
          "bytes.received",
          "credit.stalls",
          "connections.refused",
          "links.refused",
          "events.connected",
          "events.lost",
          "events.refused",
          "events.fallback",
          "rails.added",
          "rails.lost",
          "rails.resent",
          "progress.blocked");
  private static final Map<String, String> TIMES =
      Map.of(
          "credit.stalled",
          "credit.stalled.nanos",
          "progress.blocked.time",
          "progress.blocked.nanos");
  private static final List<String> LEVELS =
      List.of("sends.pending", "messages.waiting", "connections.open");
  private static final List<String> DRIVERS =
      Stream.concat(DriverNames.ALL.stream(), Stream.of(DriverNames.SELF)).toList();

  /** A snapshot visits every gate, so the meters of one reading share it. */
  private static final long FRESH_NANOS = 100_000_000;

  private record Snapshot(Map<String, Long> counters, long taken) {}

  private record Binding(MeterRegistry registry, List<Meter> meters) {}

  private final Queue<Binding> bindings = new ConcurrentLinkedQueue<>();
  private final Disposable.Swap nodeClosing = Disposables.swap();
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
    Set<Meter> earlier = metersOf(registry);
    List<Meter> meters = new ArrayList<>();
    for (Supplier<Meter> register : registrations(registry)) {
      Meter meter = register.get();
      // A registry returns the meter that already has the id, which reads another node.
      if (earlier.contains(meter)) {
        registry.remove(meter);
        meter = register.get();
      }
      meters.add(meter);
    }
    bindings.add(new Binding(registry, meters));
    nodeClosing.update(node.onClose().onErrorComplete().subscribe(null, null, this::nodeEnded));
  }

  /** Removes the meters from every registry. The node stays open, and may be bound again. */
  @Override
  public void close() {
    nodeClosing.update(null);
    Binding binding;
    while ((binding = bindings.poll()) != null) {
      Set<Meter> current = metersOf(binding.registry);
      binding.meters.stream().filter(current::contains).forEach(binding.registry::remove);
    }
  }

  /** A node that has failed keeps its meters, so that {@code nm4j.healthy} shows the failure. */
  private void nodeEnded() {
    if (node.health().state() == NodeHealth.State.CLOSED) {
      close();
    }
  }

  /** By identity, since a meter equals the one that has replaced it. */
  private static Set<Meter> metersOf(MeterRegistry registry) {
    Set<Meter> meters = Collections.newSetFromMap(new IdentityHashMap<>());
    meters.addAll(registry.getMeters());
    return meters;
  }

  /**
   * Each meter names the node as its object, which it holds weakly: nobody need keep the binder.
   */
  private List<Supplier<Meter>> registrations(MeterRegistry registry) {
    List<Supplier<Meter>> all = new ArrayList<>();
    for (String name : TOTALS) {
      all.add(
          () ->
              FunctionCounter.builder(PREFIX + name, node, reader(name, 1))
                  .tags(tags)
                  .register(registry));
    }
    TIMES.forEach(
        (name, counter) ->
            all.add(
                () ->
                    FunctionCounter.builder(PREFIX + name, node, reader(counter, 1e-9))
                        .baseUnit("seconds")
                        .tags(tags)
                        .register(registry)));
    for (String name : LEVELS) {
      all.add(
          () -> Gauge.builder(PREFIX + name, node, reader(name, 1)).tags(tags).register(registry));
    }
    for (String driver : DRIVERS) {
      all.add(
          () ->
              Gauge.builder(PREFIX + "gates", node, owner -> gatesOn(owner, driver))
                  .tags(tags.and("driver", driver))
                  .register(registry));
    }
    for (Rail.State state : Rail.State.values()) {
      all.add(
          () ->
              Gauge.builder(PREFIX + "rails", node, owner -> railsIn(owner, state))
                  .tags(tags.and("state", state.name().toLowerCase(Locale.ROOT)))
                  .register(registry));
    }
    all.add(
        () ->
            Gauge.builder(PREFIX + "healthy", node, owner -> owner.health().isHealthy() ? 1 : 0)
                .tags(tags)
                .register(registry));
    return all;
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

  private static double railsIn(Node node, Rail.State state) {
    return (double)
        node.gates().stream()
            .flatMap(gate -> gate.rails().stream())
            .filter(rail -> rail.state() == state)
            .count();
  }

  private static double gatesOn(Node node, String driver) {
    return (double) node.gates().stream().filter(gate -> gate.driver().equals(driver)).count();
  }
}
