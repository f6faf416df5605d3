package io.nm4j.softhca;

import io.nm4j.verbs.Resource;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayList;
import java.util.List;

/** A resource that knows what it rests on, so that closing in the wrong order is refused. */
abstract class SoftResource implements Resource {
  final SoftDevice device;
  final Adapter adapter;
  private final String kind;
  private final List<SoftResource> foundations = new ArrayList<>(0);
  private int users;
  private boolean closed;

  SoftResource(SoftDevice device, String kind) {
    this.device = device;
    this.adapter = device.adapter;
    this.kind = kind;
  }

  /** Keeps another resource open for as long as this one is. */
  final void restOn(SoftResource foundation) {
    foundations.add(foundation);
    foundation.users++;
  }

  final boolean isClosed() {
    return closed;
  }

  final void checkOpen() {
    if (closed) {
      throw new IllegalStateException(this + " is closed");
    }
  }

  /** Leaves the adapter's tables. Happens once: on closing, or when the process is killed. */
  void withdraw() {}

  /** Frees the rest. Throws if that is not allowed yet. */
  void release() {}

  @Override
  public final void close() {
    synchronized (adapter) {
      if (closed) {
        return;
      }
      if (users > 0) {
        throw adapter.refusal(VerbsException.EBUSY, "close " + kind, "other resources use it");
      }
      release();
      if (!device.isKilled()) {
        withdraw();
      }
      closed = true;
      foundations.forEach(foundation -> foundation.users--);
      device.forget(this);
    }
  }

  @Override
  public final String toString() {
    return kind + " on " + adapter.name;
  }
}
