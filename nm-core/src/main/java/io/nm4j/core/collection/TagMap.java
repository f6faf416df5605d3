package io.nm4j.core.collection;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Values by tag space and tag. An empty space has no state. Owned by the engine. */
public final class TagMap<V> {
  private final Long2ObjectHashMap<V> spaceZero = newTags();
  private final Int2ObjectHashMap<Long2ObjectHashMap<V>> otherSpaces = new Int2ObjectHashMap<>();

  public TagMap() {
    var _ = otherSpaces.values().iterator();
  }

  public @Nullable V get(int space, long tag) {
    Long2ObjectHashMap<V> tags = tags(space);
    return tags == null ? null : tags.get(tag);
  }

  public void put(int space, long tag, V value) {
    Long2ObjectHashMap<V> tags = tags(space);
    if (tags == null) {
      tags = newTags();
      otherSpaces.put(space, tags);
    }
    tags.put(tag, value);
  }

  public void remove(int space, long tag) {
    Long2ObjectHashMap<V> tags = tags(space);
    if (tags != null) {
      tags.remove(tag);
      if (space != 0 && tags.isEmpty()) {
        otherSpaces.remove(space);
      }
    }
  }

  /** Visits the values, and allocates nothing. The visitor must not change the map. */
  public <A> void forEach(A argument, BiConsumer<V, A> visitor) {
    for (V value : spaceZero.values()) {
      visitor.accept(value, argument);
    }
    for (Long2ObjectHashMap<V> tags : otherSpaces.values()) {
      for (V value : tags.values()) {
        visitor.accept(value, argument);
      }
    }
  }

  /** A copy of the values, for a walk that changes the map. */
  public List<V> snapshot() {
    List<V> values = new ArrayList<>(spaceZero.values());
    otherSpaces.values().forEach(tags -> values.addAll(tags.values()));
    return values;
  }

  /** The map makes its one iterator on first use, which must not be when the heap is full. */
  private static <V> Long2ObjectHashMap<V> newTags() {
    var tags = new Long2ObjectHashMap<V>();
    var _ = tags.values().iterator();
    return tags;
  }

  private @Nullable Long2ObjectHashMap<V> tags(int space) {
    return space == 0 ? spaceZero : otherSpaces.get(space);
  }
}
