package io.nm4j.core.protocol.rma;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.spi.AllocatedBuffer;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An allocated buffer. Once closed, the user's view goes when no local operation uses it, and the
 * pages when no peer's device can reach them either. Owned by the engine, except for the methods of
 * {@link AllocatedBuffer}.
 */
public final class BufferRegion implements AllocatedBuffer {
  private static final long VIEW_RETRY = 10_000_000;

  final BufferRegistry regions;
  final BufferPages pages;
  final DeviceRegistrations local;
  final Set<MemoryWindow> windows = new LinkedHashSet<>();

  /** The device that makes this memory's atomic operations, unless {@link #processorAtomics}. */
  Rdma.@Nullable Domain atomicsDomain;

  boolean processorAtomics;

  private final EventLoop loop;
  private final List<Runnable> idleWaiters = new ArrayList<>();
  private @Nullable MemoryWindow source;
  private int users;
  private boolean closed;
  private boolean viewClosed;
  private boolean freed;

  BufferRegion(BufferRegistry regions, BufferPages pages) {
    this.regions = regions;
    this.pages = pages;
    loop = regions.loop;
    local = new DeviceRegistrations(pages.all(), Rdma.Rights.NONE);
  }

  @Override
  public MemorySegment segment() {
    return pages.view();
  }

  @Override
  public MemoryWindow expose(boolean writable) {
    MemoryWindow window = new MemoryWindow(this, regions.newId(), writable);
    loop.execute(
        () -> {
          windows.add(window);
          regions.windows.put(window.id(), window);
          if (closed) {
            window.revokeNow();
          }
        });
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

  private CompletableFuture<Void> closeNow() {
    CompletableFuture<?>[] ends =
        windows.stream()
            .filter(window -> window != source)
            .map(window -> window.accessEnded)
            .toArray(CompletableFuture<?>[]::new);
    closed = true;
    releaseIfUnused();
    return CompletableFuture.allOf(ends);
  }

  public void release() {
    users--;
    releaseIfUnused();
  }

  void retain() {
    users++;
  }

  /** The window through which peers fetch messages. */
  MemoryWindow source() {
    if (source == null) {
      source = new MemoryWindow(this, regions.newId(), false);
      windows.add(source);
    }
    return source;
  }

  /** No device can be using it, since the drivers are about to close. */
  void deregister() {
    List.copyOf(windows).forEach(MemoryWindow::revokeNow);
    local.close();
  }

  void abandonUsers() {
    users = 0;
    releaseIfUnused();
  }

  void releaseIfUnused() {
    if (closed) {
      // Messages that are under way keep their source.
      windows.stream()
          .filter(window -> window != source || users == 0)
          .toList()
          .forEach(MemoryWindow::revokeNow);
    }
    if (users > 0) {
      return;
    }
    if (closed && closeView() && windows.isEmpty() && !freed) {
      freed = true;
      local.close();
      pages.freePages().run();
      regions.freed(this);
    }
    idleWaiters.forEach(loop::submit);
    idleWaiters.clear();
  }

  private boolean closeView() {
    if (!viewClosed) {
      try {
        pages.viewArena().close();
        viewClosed = true;
      } catch (IllegalStateException heldByAChannelOrNativeCall) {
        loop.timers().timer(this::releaseIfUnused).setIn(VIEW_RETRY);
      }
    }
    return viewClosed;
  }
}
