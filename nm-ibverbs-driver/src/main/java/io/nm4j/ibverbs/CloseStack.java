package io.nm4j.ibverbs;

import io.nm4j.core.log.Log;
import java.util.ArrayDeque;

/** Closes resources in reverse order of opening, also after a failed open. One thread at a time. */
final class CloseStack implements AutoCloseable {
  private static final Log CANNOT_FREE = Log.warning();

  private final ArrayDeque<AutoCloseable> opened = new ArrayDeque<>();

  <T extends AutoCloseable> T add(T resource) {
    opened.push(resource);
    return resource;
  }

  @Override
  public void close() {
    while (!opened.isEmpty()) {
      try {
        opened.pop().close();
      } catch (Exception e) {
        CANNOT_FREE.logThrown(e, "cannot free an RDMA resource");
      }
    }
  }
}
