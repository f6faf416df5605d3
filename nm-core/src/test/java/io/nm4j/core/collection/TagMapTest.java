package io.nm4j.core.collection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With few keys, values keep moving between the fields and the tables of the maps inside. */
class TagMapTest {
  private record Key(int space, long tag) {}

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 8})
  void itHoldsWhatAHashMapHolds(int keys) {
    var random = new SplittableRandom(keys);
    var map = new TagMap<Integer>();
    Map<Key, Integer> expected = new HashMap<>();
    for (int step = 0; step < 2_000; step++) {
      Key key = new Key(random.nextInt(keys), random.nextLong(keys) << 40);
      assertThat(map.get(key.space, key.tag)).isEqualTo(expected.get(key));
      if (random.nextBoolean()) {
        map.put(key.space, key.tag, step);
        expected.put(key, step);
      } else {
        map.remove(key.space, key.tag);
        expected.remove(key);
      }
      List<Integer> visited = new ArrayList<>();
      map.forEach(visited, (value, all) -> all.add(value));
      assertThat(visited).containsExactlyInAnyOrderElementsOf(expected.values());
      assertThat(map.snapshot()).isEqualTo(visited);
    }
  }
}
