package io.nm4j.disni.provider;

import io.nm4j.ffi.Epoll;
import io.nm4j.ffi.NativeException;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Waits for a descriptor with no lock held. Safe for any thread. It sleeps in slices, so a waiter
 * soon notices that another thread has closed what it waits on.
 */
final class DescriptorWaiter {
  static final int SLICE_MILLIS = 200;

  interface Source<T> {
    /** Returns null at once if there is nothing, and throws once closed. */
    @Nullable T take() throws IOException;
  }

  private final int descriptor;
  private @Nullable Epoll epoll;
  private boolean closed;

  DescriptorWaiter(int descriptor) {
    this.descriptor = descriptor;
  }

  /**
   * DiSNI's own threads see that they must stop only between waits, and closing joins them. So
   * their waits are capped at one slice, even those with no timeout.
   */
  static int capToSlice(int timeoutMillis) {
    return timeoutMillis < 0 ? SLICE_MILLIS : Math.min(timeoutMillis, SLICE_MILLIS);
  }

  /** Returns the source's next item, or null after the timeout. A negative one is infinite. */
  <T> @Nullable T await(int timeoutMillis, Source<T> source) throws IOException {
    long start = System.nanoTime();
    long limit = timeoutMillis < 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
    while (true) {
      T item = source.take();
      long left = limit - (System.nanoTime() - start);
      if (item != null || left <= 0) {
        return item;
      }
      try {
        epoll().await(Math.min(left, TimeUnit.MILLISECONDS.toNanos(SLICE_MILLIS)));
      } catch (NativeException e) {
        throw VerbsLock.toIoException(e);
      }
    }
  }

  synchronized void close() {
    closed = true;
    if (epoll != null) {
      epoll.close();
    }
  }

  /** Made on first use, as most completion channels are never waited on. */
  private synchronized Epoll epoll() throws IOException {
    if (closed) {
      throw new IOException("the channel is closed");
    }
    if (epoll == null) {
      epoll = new Epoll();
      epoll.add(descriptor);
    }
    return epoll;
  }
}
