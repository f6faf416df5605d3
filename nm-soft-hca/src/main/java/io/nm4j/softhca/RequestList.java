package io.nm4j.softhca;

import io.nm4j.verbs.VerbsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/** What send and receive lists share. Owned by the thread that fills it. */
abstract class RequestList<R extends Request> {
  private final List<R> requests = new ArrayList<>();
  private final int capacity;
  private final int buffersEach;

  RequestList(int capacity, int buffersEach) {
    if (capacity < 1 || buffersEach < 0) {
      throw new IllegalArgumentException(
          "a list cannot have %d requests of %d buffers".formatted(capacity, buffersEach));
    }
    this.capacity = capacity;
    this.buffersEach = buffersEach;
  }

  public final int size() {
    return requests.size();
  }

  public final int capacity() {
    return capacity;
  }

  public final void clear() {
    requests.clear();
  }

  final void start(R request) {
    Objects.checkIndex(requests.size(), capacity);
    requests.add(request);
  }

  final R newest() {
    return requests.get(requests.size() - 1);
  }

  final void append(long address, int length, int key) {
    Objects.checkIndex(newest().bufferCount(), buffersEach);
    newest().append(address, length, key);
  }

  /** Hands the requests to {@code queue} until it throws, and empties the list. */
  final void post(SoftResource owner, Consumer<R> queue) {
    int accepted = 0;
    try {
      synchronized (owner.adapter) {
        owner.checkOpen();
        for (; accepted < requests.size(); accepted++) {
          queue.accept(requests.get(accepted));
        }
      }
    } catch (VerbsException e) {
      throw new VerbsException(e.errno(), String.valueOf(e.getMessage()), accepted);
    } finally {
      requests.clear();
    }
  }
}
