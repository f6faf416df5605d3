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
        unregister();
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
