package io.nm4j.core.spi;

import java.util.List;
import java.util.Map;

/**
 * What a node's rank is doing, for {@code stat}. Immutable.
 *
 * @param ranks the rank of each peer, by its id
 * @param waits a sentence for each call that waits
 */
public record JobStatus(int rank, int size, Map<String, Long> ranks, List<String> waits) {
  /** Of a node that is no rank. */
  public static final JobStatus NONE = new JobStatus(0, 0, Map.of(), List.of());
}
