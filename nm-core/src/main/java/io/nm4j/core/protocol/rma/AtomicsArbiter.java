package io.nm4j.core.protocol.rma;

import io.nm4j.core.driver.Rdma;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a device or the processor makes the atomic operations on one buffer. Owned by the
 * engine.
 *
 * <p>A device's atomic operations may be atomic only among themselves. They are allowed while every
 * writer of the buffer comes through that one device. When another comes, their leases are recalled
 * first, and the processor makes all atomic operations from then on.
 */
final class AtomicsArbiter {
  private record Holder(MemoryWindow window, ExportedLeases peer) {}

  private final Set<Holder> deviceLeases = new LinkedHashSet<>();
  private final Set<MemoryWindow> waiting = new LinkedHashSet<>();
  private Rdma.@Nullable Domain device;
  private boolean onProcessor;

  /** Lets a lease use a device's atomic operations, unless another kind of writer has come. */
  boolean tryDevice(Rdma.Domain domain, MemoryWindow window, ExportedLeases peer) {
    if (onProcessor || (device != null && device != domain)) {
      return false;
    }
    device = domain;
    deviceLeases.add(new Holder(window, peer));
    return true;
  }

  /** Moves to the processor. If that must wait, returns false, and has the window answer later. */
  boolean tryProcessor(MemoryWindow window) {
    if (!onProcessor) {
      onProcessor = true;
      List.copyOf(deviceLeases).forEach(lease -> lease.peer.recall(lease.window));
    }
    if (!deviceLeases.isEmpty()) {
      waiting.add(window);
    }
    return deviceLeases.isEmpty();
  }

  void released(MemoryWindow window, ExportedLeases peer) {
    if (deviceLeases.remove(new Holder(window, peer)) && deviceLeases.isEmpty()) {
      List<MemoryWindow> windows = List.copyOf(waiting);
      waiting.clear();
      windows.forEach(MemoryWindow::answerWaitingPeers);
    }
  }
}
