package io.nm4j.softhca;

import io.nm4j.verbs.Resource;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayList;
import java.util.List;

/** A resource that tracks its dependencies, so that closing in the wrong order is refused. */
abstract class SoftResource implements Resource {
  final SoftDevice device;
  final Adapter adapter;
  private final String kind;
  private final List<SoftResource> dependencies = new ArrayList<>(0);
  private int users;
  private boolean closed;
  private long lockedBytes;

  SoftResource(SoftDevice device, String kind) {
    this.device = device;
    this.adapter = device.adapter;
    this.kind = kind;
  }

  /** Keeps another resource open for as long as this one is. */
  final void dependOn(SoftResource dependency) {
    dependencies.add(dependency);
    dependency.users++;
  }

  /** Counts memory against the locked-memory limit until it closes. False if that is too much. */
  final boolean tryLock(long bytes) {
    boolean locked = adapter.lockedMemory.tryLock(bytes);
    lockedBytes += locked ? bytes : 0;
    return locked;
  }

  /** As {@link #tryLock}, for a queue. The kernel gives no reason beyond the error number. */
  final void lockQueue(long bytes) {
    if (!tryLock(bytes)) {
      throw adapter.error(VerbsException.ENOMEM, "create " + kind, "Cannot allocate memory");
    }
  }

  /** The process has closed it, or has been killed. */
  final void detach() {
    adapter.lockedMemory.unlock(lockedBytes);
    unregister();
  }

  final boolean isClosed() {
    return closed;
  }

  final void checkOpen() {
    if (closed) {
      throw new IllegalStateException(this + " is closed");
    }
  }

  /** Removes it from the adapter's tables, once: on close, or when the process is killed. */
  void unregister() {}

  /** Frees the rest. Throws if that is not allowed yet. */
  void release() {}

  @Override
  public final void close() {
    synchronized (adapter) {
      if (closed) {
        return;
      }
      if (users > 0) {
        throw adapter.error(VerbsException.EBUSY, "close " + kind, "other resources use it");
      }
      release();
      if (!device.isKilled()) {
        detach();
      }
      closed = true;
      dependencies.forEach(dependency -> dependency.users--);
      device.remove(this);
    }
  }

  @Override
  public final String toString() {
    return kind + " on " + adapter.name;
  }
}
