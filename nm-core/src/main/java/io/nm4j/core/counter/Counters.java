package io.nm4j.core.counter;

import java.util.Arrays;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;

/**
 * Counters by name, such as {@code shm.doorbells}. Each gate has some, so they are kept in arrays
 * and not in maps. Safe for any thread.
 */
public final class Counters {
  private String[] names = {};
  private LongSupplier[] values = {};
  private String[] levels = {};

  /** Says that a name is a level, such as a backlog, and not a total. Returns the name. */
  public synchronized String level(String name) {
    if (!Arrays.asList(levels).contains(name)) {
      levels = append(levels, name);
    }
    return name;
  }

  /** The values that stand once their owner has gone: every total, and 0 for every level. */
  public synchronized SortedMap<String, Long> finalSnapshot() {
    SortedMap<String, Long> last = snapshot();
    for (String level : levels) {
      last.put(level, 0L);
    }
    return last;
  }

  /** The counter of this name, made on first use. Look it up once and keep it. */
  public synchronized Counter counter(String name) {
    int index = Arrays.asList(names).indexOf(name);
    if (index >= 0 && values[index] instanceof Counter known) {
      return known;
    }
    Counter counter = new Counter();
    if (index < 0) {
      derive(name, counter);
    }
    return counter;
  }

  /** Names a value that is worked out when it is read, by whichever thread reads it. */
  public synchronized void derive(String name, LongSupplier value) {
    int index = Arrays.asList(names).indexOf(name);
    if (index >= 0) {
      values[index] = value;
    } else {
      String[] moreNames = append(names, name);
      values = append(values, value);
      names = moreNames;
    }
  }

  /** The values now. They are read one by one, so they need not be of one instant. */
  public SortedMap<String, Long> snapshot() {
    String[] known;
    LongSupplier[] suppliers;
    synchronized (this) {
      known = names;
      suppliers = values;
    }
    SortedMap<String, Long> now = new TreeMap<>();
    for (int i = 0; i < known.length; i++) {
      now.put(known[i], suppliers[i].getAsLong());
    }
    return now;
  }

  private static <T> T[] append(T[] array, T element) {
    T[] longer = Arrays.copyOf(array, array.length + 1);
    longer[array.length] = element;
    return longer;
  }
}
