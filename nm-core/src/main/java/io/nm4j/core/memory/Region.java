package io.nm4j.core.memory;

import io.nm4j.core.driver.Rdma;
import io.nm4j.core.progress.Loop;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An allocated buffer. Once closed, the user's view goes when no local operation uses it, and the
 * pages when no peer's device can reach them either. Owned by the engine, except where a method
 * says otherwise.
 */
public final class Region {
  private static final long VIEW_RETRY = 10_000_000;

  final Regions regions;
  final Backing backing;
  final Registrations local;
  final Set<Exposure> exposures = new LinkedHashSet<>();

  /** The device that makes this memory's atomic operations, unless {@link #processorAtomics}. */
  Rdma.@Nullable Domain atomicsDomain;

  boolean processorAtomics;

  private final Loop loop;
  private final List<Runnable> idleWaiters = new ArrayList<>();
  private @Nullable Exposure source;
  private int users;
  private boolean closed;
  private boolean viewClosed;
  private boolean freed;

  Region(Regions regions, Backing backing) {
    this.regions = regions;
    this.backing = backing;
    loop = regions.loop;
    local = new Registrations(backing.pages(), Rdma.Rights.NONE);
  }

  /** The user's view. Any thread. */
  public MemorySegment segment() {
    return backing.view();
  }

  /** Makes a window. Any thread. */
  public Exposure expose(boolean writable) {
    Exposure window = new Exposure(this, regions.newId(), writable);
    loop.execute(
        () -> {
          exposures.add(window);
          regions.windows.put(window.id(), window);
          if (closed) {
            window.revokeNow();
          }
        });
    return window;
  }

  /** Completes on the progress thread once no operation started so far uses this. Any thread. */
  public CompletableFuture<@Nullable Void> idle() {
    CompletableFuture<@Nullable Void> idle = new CompletableFuture<>();
    loop.execute(
        () -> {
          idleWaiters.add(() -> idle.complete(null));
          review();
        });
    return idle;
  }

  /** Starts to free it. Completes when its windows are revoked. Any thread. */
  public CompletableFuture<?> close() {
    return CompletableFuture.completedFuture(this)
        .thenComposeAsync(Region::closeNow, loop::execute);
  }

  private CompletableFuture<Void> closeNow() {
    CompletableFuture<?>[] windows =
        exposures.stream()
            .filter(exposure -> exposure != source)
            .map(exposure -> exposure.gone)
            .toArray(CompletableFuture<?>[]::new);
    closed = true;
    review();
    return CompletableFuture.allOf(windows);
  }

  public void release() {
    users--;
    review();
  }

  void retain() {
    users++;
  }

  /** The exposure through which peers fetch messages. */
  Exposure source() {
    if (source == null) {
      source = new Exposure(this, regions.newId(), false);
      exposures.add(source);
    }
    return source;
  }

  /** No device can be using it, since the drivers are about to close. */
  void deregister() {
    List.copyOf(exposures).forEach(Exposure::revokeNow);
    local.close();
  }

  void abandonUsers() {
    users = 0;
    review();
  }

  void review() {
    if (closed) {
      // Messages that are under way keep their source.
      exposures.stream()
          .filter(exposure -> exposure != source || users == 0)
          .toList()
          .forEach(Exposure::revokeNow);
    }
    if (users > 0) {
      return;
    }
    if (closed && closeView() && exposures.isEmpty() && !freed) {
      freed = true;
      local.close();
      backing.freePages().run();
      regions.freed(this);
    }
    idleWaiters.forEach(loop::submit);
    idleWaiters.clear();
  }

  private boolean closeView() {
    if (!viewClosed) {
      try {
        backing.viewArena().close();
        viewClosed = true;
      } catch (IllegalStateException heldByAChannelOrNativeCall) {
        loop.timers().timer(this::review).setIn(VIEW_RETRY);
      }
    }
    return viewClosed;
  }
}
