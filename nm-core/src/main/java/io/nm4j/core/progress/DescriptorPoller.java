package io.nm4j.core.progress;

import io.nm4j.core.driver.Channels;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.ffi.CancelPipe;
import io.nm4j.ffi.Epoll;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Where the progress thread sleeps: in epoll, with the cancel pipe that all drivers of the node
 * share. Nothing native is touched until a driver brings a descriptor; with only NIO channels it
 * sleeps in their {@link NioPoller}. Owned by the engine, except for {@link #sleep} and {@link
 * #wake}.
 */
public final class DescriptorPoller implements Descriptors, AutoCloseable {
  private final Int2ObjectHashMap<Runnable> handlers = new Int2ObjectHashMap<>();
  private final int[] ready = new int[64];
  private volatile @Nullable Kernel kernel;
  private volatile @Nullable NioPoller nio;
  private volatile @Nullable Thread progressThread;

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

  @Override
  public Channels channels() throws IOException {
    NioPoller open = nio;
    if (open == null) {
      open = new NioPoller();
      nio = open;
    }
    return open;
  }

  /** Whether a driver has brought a native descriptor. */
  boolean isNative() {
    return kernel != null;
  }

  /** Runs the handlers of the descriptors and channels that are ready, without blocking. */
  int poll() {
    Kernel open = kernel;
    NioPoller channels = nio;
    return (open == null ? 0 : poll(open)) + (channels == null ? 0 : channels.pollIfFree());
  }

  /** Blocks the progress thread, which does not hold the engine. A negative time is forever. */
  void sleep(long nanos) {
    progressThread = Thread.currentThread();
    Kernel open = kernel;
    NioPoller channels = nio;
    if (open != null) {
      if (channels == null || channels.startSelectorThread(open.cancelPipe)) {
        open.epoll.await(nanos);
      }
    } else if (channels != null) {
      channels.sleep(nanos);
    } else {
      LockSupport.parkNanos(this, nanos < 0 ? Long.MAX_VALUE : nanos);
    }
  }

  /** Ends the sleep, or the next one. Any thread. */
  void wake(Thread sleeper) {
    Kernel open = kernel;
    NioPoller channels = nio;
    if (open != null) {
      open.cancelPipe.signal();
    } else if (channels != null) {
      channels.wake();
    } else {
      LockSupport.unpark(sleeper);
    }
  }

  @Override
  public void close() {
    Kernel open = kernel;
    NioPoller channels = nio;
    kernel = null;
    nio = null;
    if (channels != null) {
      channels.close();
    }
    if (open != null) {
      open.epoll.close();
      open.cancelPipe.close();
    }
  }

  private int poll(Kernel open) {
    int count = open.epoll.poll(ready);
    int work = 0;
    for (int i = 0; i < count; i++) {
      Runnable handler = handlers.get(ready[i]);
      if (handler != null) {
        handler.run();
        work++;
      } else if (ready[i] == open.cancelPipe.fd()
          && Thread.currentThread().equals(progressThread)) {
        // A borrower that drained it could do so before the sleeper had seen it.
        open.cancelPipe.drain();
      }
    }
    return work;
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
    epoll.add(open.cancelPipe.fd());
    return open;
  }
}
