package io.nm4j.core.counter;

import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/** A node's counters by name, such as {@code shm.doorbells}. Safe for any thread. */
public final class Counters {
  private final Map<String, Counter> byName = new ConcurrentHashMap<>();
  private final Map<String, LongSupplier> derived = new ConcurrentHashMap<>();

  private final Set<String> levels = ConcurrentHashMap.newKeySet();

  /** Says that a name is a level, such as a backlog, and not a total. Returns the name. */
  public String level(String name) {
    levels.add(name);
    return name;
  }

  /** The values that stand once their owner has gone: every total, and 0 for every level. */
  public SortedMap<String, Long> finalSnapshot() {
    SortedMap<String, Long> values = snapshot();
    levels.forEach(name -> values.put(name, 0L));
    return values;
  }

  /** The counter of this name, made on first use. Look it up once and keep it. */
  public Counter counter(String name) {
    return byName.computeIfAbsent(name, _ -> new Counter());
  }

  /** Names a value that is worked out when it is read, by whichever thread reads it. */
  public void derive(String name, LongSupplier value) {
    derived.put(name, value);
  }

  /** The values now. They are read one by one, so they need not be of one instant. */
  public SortedMap<String, Long> snapshot() {
    SortedMap<String, Long> values = new TreeMap<>();
    byName.forEach((name, counter) -> values.put(name, counter.get()));
    derived.forEach((name, value) -> values.put(name, value.getAsLong()));
    return values;
  }
}
