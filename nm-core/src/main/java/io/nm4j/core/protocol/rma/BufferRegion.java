package io.nm4j.core.protocol.rma;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.log.Log;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.spi.AllocatedBuffer;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An allocated buffer. Once closed, the user's view goes when no local operation uses it, and the
 * pages when no peer's device can reach them either. Owned by the engine, except for the methods of
 * {@link AllocatedBuffer}.
 *
 * <p>Closing the view stops every thread of the JVM in turn, and freeing the pages takes time in
 * proportion to their number, so both steps run off the engine.
 */
public final class BufferRegion implements AllocatedBuffer {
  private static final long VIEW_CLOSE_RETRY = 10_000_000;
  private static final Log CANNOT_FREE = Log.warning();

  /** How far freeing has come. */
  private enum State {
    USABLE,
    /** No new operation may use it, but the view is not closed yet. */
    RETIRED,
    VIEW_CLOSED,
    FREED
  }

  final BufferRegistry regions;
  final BufferPages pages;
  final DeviceRegistrations registrations;
  final AtomicsArbiter atomics = new AtomicsArbiter();

  private final EventLoop loop;
  private final Set<MemoryWindow> windows = new LinkedHashSet<>();
  private final List<Runnable> idleWaiters = new ArrayList<>();
  private final List<Runnable> stepWaiters = new ArrayList<>();
  private @Nullable MemoryWindow source;
  private State state = State.USABLE;
  private int users;
  private boolean closed;
  private boolean stepRunning;
  private boolean retryPending;

  BufferRegion(BufferRegistry regions, BufferPages pages) {
    this.regions = regions;
    this.pages = pages;
    loop = regions.loop;
    registrations = new DeviceRegistrations(pages.all(), Rdma.Rights.NONE);
  }

  @Override
  public MemorySegment segment() {
    return pages.view();
  }

  @Override
  public MemoryWindow expose(boolean writable) {
    MemoryWindow window = new MemoryWindow(this, regions.newId(), writable);
    regions.windows.put(window.id(), window);
    loop.execute(window::enlist);
    return window;
  }

  @Override
  public CompletableFuture<@Nullable Void> idle() {
    CompletableFuture<@Nullable Void> idle = new CompletableFuture<>();
    loop.execute(
        () -> {
          idleWaiters.add(() -> idle.complete(null));
          releaseIfUnused();
        });
    return idle;
  }

  @Override
  public CompletableFuture<?> close() {
    return CompletableFuture.completedFuture(this)
        .thenComposeAsync(BufferRegion::closeNow, loop::execute);
  }

  private CompletableFuture<?> closeNow() {
    closed = true;
    // A retry is never due once the engine has stopped, so each close tries again.
    retryPending = false;
    // The source stays for the messages that are under way.
    List<MemoryWindow> exposed = windows.stream().filter(window -> window != source).toList();
    exposed.forEach(MemoryWindow::revokeNow);
    releaseIfUnused();
    return CompletableFuture.allOf(
            exposed.stream().map(window -> window.accessEnded).toArray(CompletableFuture<?>[]::new))
        .thenCompose(_ -> stepsFinished());
  }

  private CompletableFuture<?> stepsFinished() {
    CompletableFuture<@Nullable Void> finished = new CompletableFuture<>();
    if (stepRunning) {
      stepWaiters.add(() -> finished.complete(null));
    } else {
      finished.complete(null);
    }
    return finished;
  }

  public void release() {
    users--;
    releaseIfUnused();
  }

  void retain() {
    users++;
  }

  boolean isViewOpen() {
    return state == State.USABLE;
  }

  /** The window through which peers fetch messages. */
  MemoryWindow source() {
    if (source == null) {
      source = new MemoryWindow(this, regions.newId(), false);
      windows.add(source);
    }
    return source;
  }

  /** Adds an exposed window, and returns false if the buffer has been closed. */
  boolean add(MemoryWindow window) {
    windows.add(window);
    return !closed;
  }

  /** Removes a window that no peer can use any more. Returns false if it had been removed. */
  boolean remove(MemoryWindow window) {
    return windows.remove(window);
  }

  /** No device can be using it, since the drivers are about to close. */
  void deregister() {
    List.copyOf(windows).forEach(MemoryWindow::revokeNow);
    registrations.close();
  }

  void abandonUsers() {
    users = 0;
    releaseIfUnused();
  }

  /** Takes the next step of freeing, if one is due. Its cost does not depend on the windows. */
  void releaseIfUnused() {
    if (users > 0) {
      return;
    }
    if (closed && state == State.USABLE) {
      state = State.RETIRED;
      if (source != null) {
        source.revokeNow();
      }
    }
    if (!stepRunning && !retryPending) {
      if (state == State.RETIRED) {
        startStep(this::closeView);
      } else if (state == State.VIEW_CLOSED && windows.isEmpty()) {
        registrations.close();
        startStep(this::freePages);
      }
    }
    if (!stepRunning) {
      submitAll(idleWaiters);
      submitAll(stepWaiters);
    }
  }

  private void submitAll(List<Runnable> waiters) {
    if (!waiters.isEmpty()) {
      waiters.forEach(loop::submit);
      waiters.clear();
    }
  }

  private void startStep(Supplier<State> step) {
    stepRunning = true;
    regions.reclaim(
        () -> {
          State reached = step.get();
          loop.submit(() -> stepFinished(reached));
        });
  }

  private void stepFinished(State reached) {
    stepRunning = false;
    state = reached;
    if (reached == State.FREED) {
      regions.freed(this);
    } else if (reached == State.RETIRED) {
      retryPending = true;
      loop.timers().timer(this::retry).setIn(VIEW_CLOSE_RETRY);
    }
    releaseIfUnused();
  }

  private void retry() {
    retryPending = false;
    releaseIfUnused();
  }

  /** Any thread. */
  private State closeView() {
    try {
      pages.viewArena().close();
      return State.VIEW_CLOSED;
    } catch (IllegalStateException heldByAChannelOrNativeCall) {
      return State.RETIRED;
    }
  }

  /** Any thread. */
  private State freePages() {
    try {
      pages.freePages().run();
    } catch (RuntimeException e) {
      CANNOT_FREE.logThrown(e, "cannot free a buffer of {} bytes", pages.all().byteSize());
    }
    return State.FREED;
  }
}
