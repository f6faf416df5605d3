package io.nm4j.core.progress;

import io.nm4j.core.driver.Channels;
import io.nm4j.core.log.Log;
import io.nm4j.ffi.CancelPipe;
import io.nm4j.ffi.NioDescriptors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The node's NIO selector. With no native driver, the progress thread sleeps in it. Otherwise that
 * thread sleeps in epoll, which cannot see NIO's descriptors, and a selector thread waits here
 * instead. That thread waits until a channel is ready, even while the engine is awake, so a node
 * with quiet channels never pays for them.
 *
 * <p>A selector's calls block while another is in progress, so they take turns through {@link
 * #state}. Owned by the engine, except for the methods that say otherwise.
 */
final class NioPoller implements Channels {
  private static final Log CANNOT_CLOSE = Log.debug();
  private static final Log WAIT_ENDED = Log.debug();

  private static final int FREE = 0;
  private static final int POLLING = 1;
  private static final int WAITING = 2;

  private final Selector selector;
  private final AtomicInteger state = new AtomicInteger(FREE);
  private final Queue<SelectionKey> ready = new ArrayDeque<>();
  private final Consumer<SelectionKey> collect = ready::add;

  /** Outlives the selector's own wake-up, which a poll clears. */
  private volatile boolean woken;

  private @Nullable Thread selectorThread;

  NioPoller() throws IOException {
    selector = NioDescriptors.openSelector();
  }

  @Override
  public SelectionKey watch(SelectableChannel channel, int operations, Runnable onReady)
      throws IOException {
    SelectionKey key = channel.register(selector, operations, onReady);
    interruptSelect();
    return key;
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
  public int poll() {
    interruptSelect();
    return pollIfFree();
  }

  /** Like {@link #poll}, but leaves a waiting thread where it is: it has seen nothing so far. */
  int pollIfFree() {
    if (!state.compareAndSet(FREE, POLLING)) {
      return 0;
    }
    try {
      selector.selectNow(collect);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      state.set(FREE);
    }
    int count = ready.size();
    for (SelectionKey key; (key = ready.poll()) != null; ) {
      if (key.isValid()) {
        ((Runnable) key.attachment()).run();
      }
    }
    return count;
  }

  /** Blocks the progress thread, which does not hold the engine. A negative time is forever. */
  void sleep(long nanos) {
    if (nanos != 0 && state.compareAndSet(FREE, WAITING)) {
      try {
        if (!woken) {
          selector.select(_ -> {}, nanos < 0 ? 0 : Math.ceilDiv(nanos, 1_000_000));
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

  /**
   * Has the selector thread signal {@code alarm} when a channel is ready. For the progress thread,
   * before it sleeps elsewhere.
   *
   * @return false if a thread that borrowed the engine is polling, so there is no point in sleeping
   */
  boolean startSelectorThread(CancelPipe alarm) {
    int was = state.compareAndExchange(FREE, WAITING);
    if (was == FREE && selectorThread == null) {
      selectorThread =
          Thread.ofPlatform().name("nm4j-selector").daemon().start(() -> runSelectorThread(alarm));
    } else if (was == FREE) {
      LockSupport.unpark(selectorThread);
    }
    return was != POLLING;
  }

  /** Closes the selector and ends its thread. For the progress thread. */
  void close() {
    try {
      selector.close();
      if (selectorThread != null) {
        LockSupport.unpark(selectorThread);
        selectorThread.join();
      }
    } catch (IOException e) {
      CANNOT_CLOSE.logThrown(e, "cannot close the selector");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Wakes a waiting thread, since a selection under way does not see changes to its keys. */
  private void interruptSelect() {
    if (state.get() == WAITING) {
      selector.wakeup();
    }
  }

  private void runSelectorThread(CancelPipe alarm) {
    while (selector.isOpen()) {
      // A stray interrupt would otherwise end every wait at once.
      Thread.interrupted();
      if (state.get() != WAITING) {
        LockSupport.park(this);
        continue;
      }
      try {
        selector.select(_ -> {});
      } catch (IOException | ClosedSelectorException e) {
        // The engine's own poll meets a lasting failure too, and reports it.
        WAIT_ENDED.logThrown(e, "the wait for channels ended");
      }
      state.set(FREE);
      alarm.signal();
    }
  }
}
