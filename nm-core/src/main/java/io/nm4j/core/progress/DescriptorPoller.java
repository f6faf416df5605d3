package io.nm4j.core.progress;

import io.nm4j.core.driver.Channels;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.ffi.CancelPipe;
import io.nm4j.ffi.Epoll;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Where a thread sleeps on the drivers. Native descriptors are in epoll, with the cancel pipe that
 * all drivers of the node share, and NIO channels are in a selector. Nothing native is touched
 * until a driver brings a descriptor. Owned by the engine, except for {@link #sleep} and {@link
 * #wake}.
 *
 * <p>No thread can wait in both. So the sleeper waits where the traffic last came, and a helper
 * thread waits in the other. The helper stays there until something is ready, so a quiet one costs
 * nothing.
 */
public final class DescriptorPoller implements Descriptors, LoopLock.Poller, AutoCloseable {
  /** The longest sleep when there is no thread to watch the other kind of descriptor. */
  private static final long UNWATCHED_SLEEP = 1_000_000;

  private final Int2ObjectHashMap<Runnable> handlers = new Int2ObjectHashMap<>();
  private final int[] ready = new int[64];
  private volatile @Nullable Kernel kernel;
  private volatile @Nullable NioPoller nio;
  private volatile @Nullable Thread lastSleeper;
  private volatile boolean sleepsInSelector;
  private final WaitThread selectorThread =
      new WaitThread("nm4j-selector", this::awaitChannels, this::channelsReady);
  private final WaitThread epollThread =
      new WaitThread("nm4j-epoll", this::awaitDescriptors, this::wakeSelector);
  private @Nullable InterruptibleWait interruptible;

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

  /** Runs the handlers of the descriptors and channels that are ready, without blocking. */
  int poll() {
    Kernel open = kernel;
    NioPoller channels = nio;
    return (open == null ? 0 : poll(open)) + (channels == null ? 0 : channels.pollIfFree());
  }

  @Override
  public void prepareToSleep() {
    lastSleeper = Thread.currentThread();
    NioPoller channels = nio;
    sleepsInSelector =
        channels != null && (kernel == null || (channels.sawTraffic && channels.isFree()));
  }

  @Override
  public void sleep(long nanos) {
    Kernel open = kernel;
    NioPoller channels = nio;
    if (open != null && channels != null) {
      WaitThread helper = sleepsInSelector ? epollThread : selectorThread;
      if (!helper.isAvailable()) {
        nanos = nanos < 0 ? UNWATCHED_SLEEP : Math.min(nanos, UNWATCHED_SLEEP);
      } else if (sleepsInSelector) {
        helper.request();
      } else if (!channels.reserveFor(helper)) {
        return;
      }
    }
    if (channels != null && sleepsInSelector) {
      channels.sleep(nanos);
    } else if (open != null) {
      if (interruptible == null || !interruptible.isOpen()) {
        interruptible = new InterruptibleWait(open.cancelPipe);
      }
      interruptible.await(open.epoll, nanos);
    } else {
      LockSupport.parkNanos(this, nanos < 0 ? Long.MAX_VALUE : nanos);
    }
  }

  @Override
  public void wake(Thread sleeper) {
    Kernel open = kernel;
    NioPoller channels = nio;
    if (channels != null && sleepsInSelector) {
      channels.wake();
    } else if (open != null) {
      open.cancelPipe.signal();
    } else {
      LockSupport.unpark(sleeper);
    }
  }

  @Override
  public void close() {
    Kernel open = kernel;
    NioPoller channels = nio;
    if (channels != null) {
      selectorThread.close(channels::close);
    }
    if (open != null) {
      epollThread.close(open.cancelPipe::signal);
      open.epoll.close();
      open.cancelPipe.close();
    }
    kernel = null;
    nio = null;
  }

  private int poll(Kernel open) {
    int count = open.epoll.poll(ready);
    int work = 0;
    for (int i = 0; i < count; i++) {
      Runnable handler = handlers.get(ready[i]);
      if (handler != null) {
        handler.run();
        work++;
      } else if (ready[i] == open.cancelPipe.fd() && Thread.currentThread().equals(lastSleeper)) {
        // Another thread that drained it could do so before the sleeper had seen it.
        open.cancelPipe.drain();
      }
    }
    NioPoller channels = nio;
    if (work > 0 && channels != null) {
      channels.sawTraffic = false;
    }
    return work;
  }

  private void awaitChannels() {
    Objects.requireNonNull(nio).awaitForOthers();
  }

  private void channelsReady() {
    Objects.requireNonNull(nio).unreserve();
    Objects.requireNonNull(kernel).cancelPipe.signal();
  }

  private void awaitDescriptors() {
    Objects.requireNonNull(kernel).epoll.await(-1);
  }

  private void wakeSelector() {
    Objects.requireNonNull(nio).wake();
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
