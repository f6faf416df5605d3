package io.nm4j.core.progress;

import io.nm4j.core.driver.Channels;
import io.nm4j.ffi.CancelPipe;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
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
 * thread sleeps in epoll, which cannot see NIO's descriptors, and a lookout thread waits here
 * instead. The lookout stays until a channel is ready, even while the engine is awake, so a node
 * with quiet channels never pays for them.
 *
 * <p>A selector's calls block while another is in progress, so they take turns through {@link
 * #state}. Owned by the engine, except for the methods that say otherwise.
 */
final class Selection implements Channels {
  private static final System.Logger LOG = System.getLogger(Selection.class.getName());

  private static final int FREE = 0;
  private static final int POLLING = 1;
  private static final int WAITING = 2;

  private final Selector selector;
  private final AtomicInteger state = new AtomicInteger(FREE);
  private final Queue<SelectionKey> ready = new ArrayDeque<>();
  private final Consumer<SelectionKey> collect = ready::add;

  /** Outlives the selector's own wake-up, which a poll clears. */
  private volatile boolean woken;

  private @Nullable Thread lookout;

  Selection() throws IOException {
    selector = Selector.open();
  }

  @Override
  public SelectionKey watch(SelectableChannel channel, int operations, Runnable onReady)
      throws IOException {
    SelectionKey key = channel.register(selector, operations, onReady);
    recall();
    return key;
  }

  @Override
  public void change(SelectionKey key, int operations) {
    key.interestOps(operations);
    recall();
  }

  @Override
  public void close(SelectionKey key) {
    try {
      key.channel().close();
    } catch (IOException e) {
      LOG.log(Level.DEBUG, "cannot close a channel", e);
    }
    // The descriptor is freed by the next selection.
    recall();
  }

  @Override
  public int poll() {
    recall();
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
   * Has the lookout signal {@code alarm} when a channel is ready. For the progress thread, before
   * it sleeps elsewhere.
   *
   * @return false if a thread that borrowed the engine is polling, so there is no point in sleeping
   */
  boolean postLookout(CancelPipe alarm) {
    int was = state.compareAndExchange(FREE, WAITING);
    if (was == FREE && lookout == null) {
      lookout = Thread.ofPlatform().name("nm4j-selector").daemon().start(() -> lookOut(alarm));
    } else if (was == FREE) {
      LockSupport.unpark(lookout);
    }
    return was != POLLING;
  }

  /** Closes the selector and ends the lookout. For the progress thread. */
  void close() {
    try {
      selector.close();
      if (lookout != null) {
        LockSupport.unpark(lookout);
        lookout.join();
      }
    } catch (IOException e) {
      LOG.log(Level.DEBUG, "cannot close the selector", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Brings a waiting thread back, as a selection under way does not see changes to its keys. */
  private void recall() {
    if (state.get() == WAITING) {
      selector.wakeup();
    }
  }

  private void lookOut(CancelPipe alarm) {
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
        LOG.log(Level.DEBUG, "the wait for channels ended", e);
      }
      state.set(FREE);
      alarm.signal();
    }
  }
}
