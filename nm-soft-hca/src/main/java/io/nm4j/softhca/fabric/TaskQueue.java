package io.nm4j.softhca.fabric;

import java.util.PriorityQueue;

/** Tasks ordered by due time, then by insertion. Not safe for several threads. */
final class TaskQueue {
  static final long NEVER = Long.MAX_VALUE;

  private record Entry(long time, long order, Runnable task) implements Comparable<Entry> {
    @Override
    public int compareTo(Entry other) {
      return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
    }
  }

  private final PriorityQueue<Entry> entries = new PriorityQueue<>();
  private long added;

  void add(long time, Runnable task) {
    entries.add(new Entry(time, added++, task));
  }

  /** The time of the first task, or {@link #NEVER}. */
  long earliest() {
    Entry first = entries.peek();
    return first == null ? NEVER : first.time;
  }

  Runnable take() {
    return entries.remove().task;
  }
}
