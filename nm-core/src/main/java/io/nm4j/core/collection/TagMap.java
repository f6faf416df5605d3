package io.nm4j.core.collection;

import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Values by tag space and tag. An empty space has no state. Owned by the engine. */
public final class TagMap<V> {
  private final Long2ObjectHashMap<V> spaceZero = new Long2ObjectHashMap<>();
  private final Int2ObjectHashMap<Long2ObjectHashMap<V>> otherSpaces = new Int2ObjectHashMap<>();

  public @Nullable V get(int space, long tag) {
    Long2ObjectHashMap<V> tags = tags(space);
    return tags == null ? null : tags.get(tag);
  }

  public void put(int space, long tag, V value) {
    Long2ObjectHashMap<V> tags = tags(space);
    if (tags == null) {
      tags = new Long2ObjectHashMap<>();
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

  /** A copy of the values, for a walk that changes the map. */
  public List<V> snapshot() {
    List<V> values = new ArrayList<>(spaceZero.values());
    otherSpaces.values().forEach(tags -> values.addAll(tags.values()));
    return values;
  }

  private @Nullable Long2ObjectHashMap<V> tags(int space) {
    return space == 0 ? spaceZero : otherSpaces.get(space);
  }
}
