package io.nm4j.ranks.schedule;

import io.nm4j.ranks.reduce.Tiles;
import java.lang.foreign.MemorySegment;

/**
 * The messages and copies of one round, which all run at once after its step returns. Messages
 * between two ranks match in order. A round's memory must not change until it has completed.
 */
public interface Round {
  void send(int peer, MemorySegment data);

  /** Expects a message that fills the segment exactly. */
  void receive(int peer, MemorySegment into);

  /** Expects a message of any length, which goes where {@code into} says for that part. */
  void receive(int peer, Destination into, int part);

  /** Copies between segments of one length, unless they are the same memory. */
  void copy(MemorySegment from, MemorySegment to);

  /**
   * Memory with no defined content, which is the call's own until it ends or asks again.
   *
   * @param like if this is native memory, the result is an allocated buffer, which RDMA can reach
   */
  MemorySegment scratch(long bytes, MemorySegment like);

  Tiles tiles();
}
