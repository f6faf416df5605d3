package io.nm4j.core.progress;

import io.nm4j.core.spi.ApplicationProgress;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Drives the loop from a thread of the application, which owns this object. */
final class ApplicationPoller implements ApplicationProgress {
  private final LoopOwnership ownership;
  private final EventLoop loop;
  private final LoopLock lock;
  private final Consumer<Throwable> onCrash;
  private final AtomicReference<@Nullable Thread> thread = new AtomicReference<>();
  private boolean polling;
  private boolean finished;
  private long lastWork;

  ApplicationPoller(
      LoopOwnership ownership, EventLoop loop, LoopLock lock, Consumer<Throwable> onCrash) {
    this.ownership = ownership;
    this.loop = loop;
    this.lock = lock;
    this.onCrash = onCrash;
  }

  @Override
  public @Nullable Thread thread() {
    return thread.get();
  }

  @Override
  public int poll(long maxWaitNanos) {
    requireOwner();
    if (finished) {
      return 0;
    }
    polling = true;
    try {
      return cycle(maxWaitNanos);
    } catch (Throwable e) {
      var _ = loop.inLoop() || lock.tryAcquire();
      onCrash.accept(e);
      return 1;
    } finally {
      polling = false;
      if (loop.isStopping()) {
        finished = true;
        ownership.finish();
      }
    }
  }

  private int cycle(long maxWait) {
    long began = -1;
    for (int idlePolls = 0; ; ) {
      int work = loop.runCommands() + loop.poll();
      if (work == 0 && maxWait > 0 && ++idlePolls < ownership.pollsPerClockRead()) {
        continue;
      }
      idlePolls = 0;
      long now = loop.timers().now();
      began = began < 0 ? now : began;
      work += ownership.tick(now);
      if (work > 0) {
        lastWork = now;
      }
      if (work > 0 || now - began >= maxWait || Thread.currentThread().isInterrupted()) {
        return work;
      }
      ownership.idle(now, lastWork, maxWait == Long.MAX_VALUE ? maxWait : maxWait - (now - began));
    }
  }

  private void requireOwner() {
    Thread current = Thread.currentThread();
    if (thread.get() == null && thread.compareAndSet(null, current)) {
      lock.setProgressThread(current);
      loop.enter();
    } else if (thread.get() != current) {
      throw new IllegalStateException(
          "this node is driven by " + thread.get() + ", which polled it first");
    } else if (polling) {
      throw new IllegalStateException("a callback cannot poll or close the loop that runs it");
    }
  }
}
