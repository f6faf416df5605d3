package io.nm4j.core.progress;

import io.nm4j.core.driver.Channels;
import io.nm4j.core.log.Log;
import io.nm4j.ffi.NioDescriptors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * The node's NIO selector. Its calls block while another is in progress, so they take turns through
 * {@link #state}. Owned by the engine, except for the methods that say otherwise.
 */
final class NioPoller implements Channels {
  private static final Log CANNOT_CLOSE = Log.debug();

  @SuppressWarnings("UnnecessaryLambda") // Linking it on first use would need heap.
  private static final Consumer<SelectionKey> IGNORE = _ -> {};

  private static final int FREE = 0;
  private static final int POLLING = 1;
  private static final int WAITING = 2;

  private final Selector selector;
  private final AtomicInteger state = new AtomicInteger(FREE);
  private final Queue<SelectionKey> ready = new ArrayDeque<>();
  private final Consumer<SelectionKey> collect = ready::add;

  /** Outlives the selector's own wake-up, which a poll clears. */
  private volatile boolean woken;

  /** Whether a channel, and not a wake-up, ended a wait of {@link #awaitForOthers}. */
  volatile boolean sawTraffic;

  NioPoller() throws IOException {
    selector = NioDescriptors.openSelector();
  }

  @Override
  public SelectionKey watch(SelectableChannel channel, int operations, Runnable onReady)
      throws IOException {
    while (true) {
      try {
        SelectionKey key = channel.register(selector, operations, onReady);
        interruptSelect();
        return key;
      } catch (CancelledKeyException watchedBefore) {
        removeCancelledKeys();
      }
    }
  }

  @Override
  public void unwatch(SelectionKey key) {
    key.cancel();
    interruptSelect();
  }

  @Override
  public void change(SelectionKey key, int operations) {
    key.interestOps(operations);
    interruptSelect();
  }

  @Override
  public void close(SelectionKey key) {
    try {
      key.channel().close();
    } catch (IOException e) {
      CANNOT_CLOSE.logThrown(e, "cannot close a channel");
    }
    // The descriptor is freed by the next selection.
    interruptSelect();
  }

  @Override
  @SuppressWarnings("ThreadPriorityCheck") // The waiting thread may need this core to leave.
  public void removeCancelledKeys() {
    while (selector.isOpen() && !selectIfFree(IGNORE)) {
      interruptSelect();
      Thread.yield();
    }
  }

  @Override
  public int poll() {
    interruptSelect();
    return pollIfFree();
  }

  /** Like {@link #poll}, but leaves a waiting thread where it is: it has seen nothing so far. */
  int pollIfFree() {
    if (!selectIfFree(collect)) {
      return 0;
    }
    int count = ready.size();
    for (SelectionKey key; (key = ready.poll()) != null; ) {
      if (key.isValid()) {
        ((Runnable) key.attachment()).run();
      }
    }
    return count;
  }

  /** Blocks a thread that does not hold the engine. A negative time is forever. */
  void sleep(long nanos) {
    if (nanos != 0 && state.compareAndSet(FREE, WAITING)) {
      try {
        if (!woken) {
          selector.select(IGNORE, nanos < 0 ? 0 : Math.ceilDiv(nanos, 1_000_000));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } finally {
        woken = false;
        state.set(FREE);
      }
    }
  }

  /** Ends that sleep, or the next one. Any thread. */
  void wake() {
    woken = true;
    selector.wakeup();
  }

  /** Whether no thread is in the selector. */
  boolean isFree() {
    return state.get() == FREE;
  }

  /**
   * Has a helper run {@link #awaitForOthers}, unless it still has the selector. A second request
   * could outlive the reservation, and its wait would then block every poll. Returns false if the
   * selector is being polled.
   */
  boolean reserveFor(WaitThread helper) {
    int before = state.compareAndExchange(FREE, WAITING);
    if (before == FREE) {
      helper.request();
    }
    return before != POLLING;
  }

  /** Blocks a helper thread until a channel is ready, even while the engine is awake. */
  void awaitForOthers() {
    try {
      if (selector.select(IGNORE) > 0) {
        sawTraffic = true;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Ends that reservation. */
  void unreserve() {
    state.set(FREE);
  }

  void close() {
    try {
      selector.close();
    } catch (IOException e) {
      CANNOT_CLOSE.logThrown(e, "cannot close the selector");
    }
  }

  private boolean selectIfFree(Consumer<SelectionKey> onReady) {
    if (!state.compareAndSet(FREE, POLLING)) {
      return false;
    }
    try {
      selector.selectNow(onReady);
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      state.set(FREE);
    }
  }

  /** Wakes a waiting thread, since a selection under way does not see changes to its keys. */
  private void interruptSelect() {
    if (state.get() == WAITING) {
      selector.wakeup();
    }
  }
}
