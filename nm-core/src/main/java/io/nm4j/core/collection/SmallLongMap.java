package io.nm4j.core.collection;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Values by a 64-bit key. It keeps one value in its fields, and makes a hash table only for a
 * second, since every gate has several of these and most hold one value or none. Owned by the
 * engine.
 */
public final class SmallLongMap<V> {
  @Nullable V inline;
  @Nullable Long2ObjectHashMap<V> table;
  private long inlineKey;

  public SmallLongMap() {}

  public @Nullable V get(long key) {
    if (inline != null && key == inlineKey) {
      return inline;
    }
    return table == null ? null : table.get(key);
  }

  public boolean containsKey(long key) {
    return get(key) != null;
  }

  public void put(long key, V value) {
    if (inline != null ? key == inlineKey : !containsKey(key)) {
      inlineKey = key;
      inline = value;
    } else {
      table().put(key, value);
    }
  }

  public @Nullable V remove(long key) {
    V value = inline;
    if (value != null && key == inlineKey) {
      inline = null;
      return value;
    }
    return table == null ? null : table.remove(key);
  }

  public boolean isEmpty() {
    return inline == null && (table == null || table.isEmpty());
  }

  /** Visits the values, and allocates nothing. The visitor must not change the map. */
  public <A> void forEach(A argument, BiConsumer<V, A> visitor) {
    if (inline != null) {
      visitor.accept(inline, argument);
    }
    if (table != null) {
      for (V value : table.values()) {
        visitor.accept(value, argument);
      }
    }
  }

  /** A copy of the values, for a walk that changes the map. */
  public List<V> snapshot() {
    List<V> values = new ArrayList<>();
    forEach(values, (value, list) -> list.add(value));
    return values;
  }

  private Long2ObjectHashMap<V> table() {
    if (table == null) {
      var made = new Long2ObjectHashMap<V>();
      // It makes its one iterator on first use, which must not be when the heap is full.
      var _ = made.values().iterator();
      table = made;
    }
    return table;
  }
}
