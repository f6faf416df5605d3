package io.nm4j.core.progress;

import io.nm4j.core.driver.Descriptors;
import io.nm4j.ffi.CancelPipe;
import io.nm4j.ffi.Epoll;
import java.util.concurrent.locks.LockSupport;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Where the progress thread sleeps: in epoll, with the cancel pipe that all drivers of the node
 * share. Nothing native is touched until a driver brings a descriptor. Owned by the engine, except
 * for {@link #sleep} and {@link #wake}.
 */
public final class Wakeups implements Descriptors, AutoCloseable {
  private final Int2ObjectHashMap<Runnable> handlers = new Int2ObjectHashMap<>();
  private final int[] ready = new int[64];
  private volatile @Nullable Kernel kernel;

  private record Kernel(Epoll epoll, CancelPipe cancelPipe) {}

  @Override
  public void watch(int fd, Runnable onReadable) {
    Kernel open = kernel;
    (open != null ? open : openKernel()).epoll.add(fd);
    handlers.put(fd, onReadable);
  }

  @Override
  public void unwatch(int fd) {
    Kernel open = kernel;
    if (handlers.remove(fd) != null && open != null) {
      open.epoll.remove(fd);
    }
  }

  /** Runs the handlers of the descriptors that are ready, without blocking. */
  int poll() {
    Kernel open = kernel;
    int count = open == null ? 0 : open.epoll.poll(ready);
    for (int i = 0; i < count; i++) {
      Runnable handler = handlers.get(ready[i]);
      if (handler != null) {
        handler.run();
      }
    }
    return count;
  }

  /** Blocks the progress thread, which does not hold the engine. A negative time is forever. */
  void sleep(long nanos) {
    Kernel open = kernel;
    if (open != null) {
      open.epoll.await(nanos);
    } else {
      LockSupport.parkNanos(this, nanos < 0 ? Long.MAX_VALUE : nanos);
    }
  }

  /** Ends the sleep, or the next one. Any thread. */
  void wake(Thread sleeper) {
    Kernel open = kernel;
    if (open != null) {
      open.cancelPipe.signal();
    } else {
      LockSupport.unpark(sleeper);
    }
  }

  @Override
  public void close() {
    Kernel open = kernel;
    kernel = null;
    if (open != null) {
      open.epoll.close();
      open.cancelPipe.close();
    }
  }

  private Kernel openKernel() {
    Epoll epoll = new Epoll();
    Kernel open;
    try {
      open = new Kernel(epoll, new CancelPipe());
    } catch (RuntimeException e) {
      epoll.close();
      throw e;
    }
    kernel = open;
    watch(open.cancelPipe.fd(), open.cancelPipe::drain);
    return open;
  }
}
