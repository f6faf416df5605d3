package io.nm4j.ibverbs;

import java.lang.System.Logger.Level;
import java.util.ArrayDeque;

/** Closes resources in reverse order of opening, also after a failed open. One thread at a time. */
final class CloseStack implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(CloseStack.class.getName());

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
        LOG.log(Level.WARNING, "cannot free an RDMA resource", e);
      }
    }
  }
}
