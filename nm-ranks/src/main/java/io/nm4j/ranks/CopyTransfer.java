package io.nm4j.ranks;

import java.lang.foreign.MemorySegment;

/** A long copy within a rank, in slices that let other traffic pass. Owned by the engine. */
final class CopyTransfer implements Transfer, Runnable {
  static final int SLICE = 128 << 10;

  private final ScheduleRunner runner;
  private final MemorySegment from;
  private final MemorySegment to;
  private long position;
  private boolean withdrawn;

  CopyTransfer(ScheduleRunner runner, MemorySegment from, MemorySegment to) {
    this.runner = runner;
    this.from = from;
    this.to = to;
  }

  @Override
  public void start() {
    runner.comm.loop.defer(this);
  }

  @Override
  public void run() {
    long bytes = Math.min(SLICE, from.byteSize() - position);
    try {
      synchronized (runner) {
        if (withdrawn) {
          return;
        }
        MemorySegment.copy(from, position, to, position, bytes);
      }
    } catch (IllegalStateException closedArena) {
      runner.failOnException(closedArena);
      return;
    }
    position += bytes;
    if (position < from.byteSize()) {
      start();
    } else {
      runner.transferComplete();
    }
  }

  @Override
  public boolean isSend() {
    return false;
  }

  @Override
  public int awaitedRank() {
    return NOBODY;
  }

  @Override
  public boolean needsPeer() {
    return false;
  }

  @Override
  public void withdraw() {
    withdrawn = true;
  }
}
