package io.nm4j.core.strategy;

import io.nm4j.core.collection.IntrusiveList;

/**
 * Gives the streams of one gate turns at its link: round robin, urgent ones first. Owned by the
 * engine.
 */
public final class StreamScheduler {
  /** A source of frames. */
  public abstract static class Stream {
    /** Its entry in the scheduler's lists, or in a list of streams that wait for something else. */
    public final IntrusiveList.Entry<Stream> entry = new IntrusiveList.Entry<>(this);

    protected Stream() {}

    protected abstract boolean isUrgent();

    /** Writes up to one turn's worth. Returns false if the link is full. */
    protected abstract boolean takeTurn();
  }

  private final IntrusiveList<Stream> urgent = new IntrusiveList<>();
  private final IntrusiveList<Stream> normal = new IntrusiveList<>();
  private final Runnable scheduleWrite;

  public StreamScheduler(Runnable scheduleWrite) {
    this.scheduleWrite = scheduleWrite;
  }

  /** Queues a stream for a turn. */
  public void wake(Stream stream) {
    if (!stream.entry.isIn(queueOf(stream))) {
      queueOf(stream).append(stream.entry);
    }
    scheduleWrite.run();
  }

  public boolean hasUrgent() {
    return !urgent.isEmpty();
  }

  public boolean isEmpty() {
    return urgent.isEmpty() && normal.isEmpty();
  }

  /** Gives each queued stream one turn. Returns false if the link filled first. */
  public boolean runTurns() {
    return runTurns(urgent) && runTurns(normal);
  }

  private boolean runTurns(IntrusiveList<Stream> queue) {
    Stream stream;
    for (int turns = queue.size(); turns > 0 && (stream = queue.poll()) != null; turns--) {
      if (!stream.takeTurn()) {
        queueOf(stream).append(stream.entry);
        return false;
      }
    }
    return true;
  }

  private IntrusiveList<Stream> queueOf(Stream stream) {
    return stream.isUrgent() ? urgent : normal;
  }
}
