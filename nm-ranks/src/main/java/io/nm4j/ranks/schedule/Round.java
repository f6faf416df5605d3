package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/**
 * The messages of one round, which all travel at once. A round has one message at most to each
 * peer, and one from each. Its buffers must not change until it has completed.
 */
public interface Round {
  void send(int peer, MemorySegment data);

  /** Expects a message that fills the segment exactly. */
  void receive(int peer, MemorySegment into);

  /** Expects a message of any length. The array becomes the consumer's. */
  void receive(int peer, Consumer<byte[]> consumer);
}
