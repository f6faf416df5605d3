package io.nm4j.benchmarks.nullhca;

import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Status;

/** A ring of completions, all of them successes. */
final class NullCompletionQueue implements CompletionQueue {
  /** In place of a length: the completion is not that of a receive. */
  static final int SENT = -1;

  private final Batch ring;
  private int head;
  private int tail;

  static final class Batch implements Completions {
    private final long[] ids;
    private final int[] queuePairs;
    private final int[] lengths;
    private final long[] immediates;

    Batch(int capacity) {
      ids = new long[capacity];
      queuePairs = new int[capacity];
      lengths = new int[capacity];
      immediates = new long[capacity];
    }

    private void set(int index, long id, int queuePair, int length, long immediate) {
      immediates[index] = immediate;
      ids[index] = id;
      queuePairs[index] = queuePair;
      lengths[index] = length;
    }

    @Override
    public int capacity() {
      return ids.length;
    }

    @Override
    public long id(int index) {
      return ids[index];
    }

    @Override
    public Status status(int index) {
      return Status.SUCCESS;
    }

    @Override
    public int queuePair(int index) {
      return queuePairs[index];
    }

    @Override
    public int vendorError(int index) {
      return 0;
    }

    @Override
    public Kind kind(int index) {
      return lengths[index] == SENT ? Kind.SEND : Kind.RECEIVE;
    }

    @Override
    public int length(int index) {
      return lengths[index];
    }

    @Override
    public boolean hasImmediate(int index) {
      return immediates[index] != NullWorkRequests.NO_IMMEDIATE;
    }

    @Override
    public int immediate(int index) {
      return (int) immediates[index];
    }

    @Override
    public boolean hasGrh(int index) {
      return false;
    }

    @Override
    public int sourceQueuePair(int index) {
      return 0;
    }

    @Override
    public int sourceLid(int index) {
      return 0;
    }
  }

  NullCompletionQueue(int entries) {
    ring = new Batch(Integer.highestOneBit(2 * entries - 1));
  }

  void add(long id, int queuePair, int length, long immediate) {
    ring.set(tail++ & (capacity() - 1), id, queuePair, length, immediate);
  }

  @Override
  public int poll(Completions into) {
    Batch batch = (Batch) into;
    int count = 0;
    while (head != tail && count < batch.capacity()) {
      int slot = head++ & (capacity() - 1);
      batch.set(
          count++, ring.id(slot), ring.queuePair(slot), ring.length(slot), ring.immediates[slot]);
    }
    if (head == tail) {
      // Restart at entry 0, so that the same few entries stay in the CPU cache.
      head = tail = 0;
    }
    return count;
  }

  @Override
  public int capacity() {
    return ring.capacity();
  }

  @Override
  public void resize(int entries) {
    throw new UnsupportedOperationException("this device cannot resize a queue");
  }

  @Override
  public void arm(boolean solicitedOnly) {
    throw new UnsupportedOperationException("this device cannot wake a sleeper");
  }

  @Override
  public void close() {}
}
