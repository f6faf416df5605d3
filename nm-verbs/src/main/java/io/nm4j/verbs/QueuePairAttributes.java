package io.nm4j.verbs;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A state with some attributes: a change to make, or the answer to a query. Immutable.
 *
 * {@snippet :
 * queuePair.modify(QueuePairAttributes.to(State.RTS).with(Attribute.SQ_PSN, psn));
 * }
 */
public record QueuePairAttributes(
    QueuePair.State state, Map<Attribute, Integer> values, @Nullable AddressVector path) {

  public QueuePairAttributes {
    values = values.isEmpty() ? Map.of() : Collections.unmodifiableMap(new EnumMap<>(values));
  }

  public static QueuePairAttributes to(QueuePair.State state) {
    return new QueuePairAttributes(state, Map.of(), null);
  }

  public QueuePairAttributes with(Attribute attribute, int value) {
    Map<Attribute, Integer> more = new EnumMap<>(Attribute.class);
    more.putAll(values);
    more.put(attribute, value);
    return new QueuePairAttributes(state, more, path);
  }

  public QueuePairAttributes withPath(AddressVector path) {
    return new QueuePairAttributes(state, values, path);
  }

  /** The attribute's value, or 0 if it is absent. */
  public int get(Attribute attribute) {
    return values.getOrDefault(attribute, 0);
  }
}
