package io.nm4j.verbs.libibverbs;

import io.nm4j.verbs.Resource;
import io.nm4j.verbs.VerbsException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** An {@code ibv_context} and its open resources. Owned by the thread that uses the device. */
final class Context implements Resource {
  final String name;

  /** By pointer, which is how events name them. A channel may be read on a thread of its own. */
  final Map<Long, Resource> resources = new ConcurrentHashMap<>();

  private long pointer;

  Context(String name, long pointer) {
    this.name = name;
    this.pointer = pointer;
  }

  long pointer() {
    return Handle.requireOpen(pointer, name);
  }

  <H extends Handle> H track(H handle) {
    resources.put(handle.pointer(), handle);
    return handle;
  }

  @Override
  public void close() {
    // The library would allow it, and leave those resources pointing at freed memory.
    if (!resources.isEmpty()) {
      throw new VerbsException(
          VerbsException.EBUSY,
          "cannot close %s: close these first: %s".formatted(name, resources.values()));
    }
    if (pointer != 0) {
      long closing = pointer;
      pointer = 0;
      IbvFunction.IBV_CLOSE_DEVICE.check("close " + name, closing);
    }
  }
}
