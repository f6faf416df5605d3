package io.nm4j.core.collection;

import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Values by tag space and tag. An empty space has no state. Owned by the engine. */
public final class TagMap<V> {
  private final SmallLongMap<V> spaceZero = new SmallLongMap<>();
  private final SmallLongMap<SmallLongMap<V>> otherSpaces = new SmallLongMap<>();

  public TagMap() {}

  public @Nullable V get(int space, long tag) {
    SmallLongMap<V> tags = tags(space);
    return tags == null ? null : tags.get(tag);
  }

  public void put(int space, long tag, V value) {
    SmallLongMap<V> tags = tags(space);
    if (tags == null) {
      tags = new SmallLongMap<>();
      otherSpaces.put(space, tags);
    }
    tags.put(tag, value);
  }

  public void remove(int space, long tag) {
    SmallLongMap<V> tags = tags(space);
    if (tags != null) {
      tags.remove(tag);
      if (space != 0 && tags.isEmpty()) {
        otherSpaces.remove(space);
      }
    }
  }

  /** Visits the values, and allocates nothing. The visitor must not change the map. */
  public <A> void forEach(A argument, BiConsumer<V, A> visitor) {
    spaceZero.forEach(argument, visitor);
    // Not by otherSpaces.forEach, whose visitor would be a new object that captures this one.
    if (otherSpaces.inline != null) {
      otherSpaces.inline.forEach(argument, visitor);
    }
    if (otherSpaces.table != null) {
      for (SmallLongMap<V> tags : otherSpaces.table.values()) {
        tags.forEach(argument, visitor);
      }
    }
  }

  /** A copy of the values, for a walk that changes the map. */
  public List<V> snapshot() {
    List<V> values = spaceZero.snapshot();
    otherSpaces.forEach(values, (tags, all) -> all.addAll(tags.snapshot()));
    return values;
  }

  private @Nullable SmallLongMap<V> tags(int space) {
    return space == 0 ? spaceZero : otherSpaces.get(space);
  }
}
