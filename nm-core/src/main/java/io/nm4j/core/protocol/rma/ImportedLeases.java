package io.nm4j.core.protocol.rma;

import io.nm4j.core.driver.MemorySharing;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The leases that this node holds on the memory of one gate's peer. Owned by the engine. */
public final class ImportedLeases {
  private final RmaEndpoint gate;
  private final Long2ObjectHashMap<ImportedLease> leases = new Long2ObjectHashMap<>();
  private final List<ImportedLease> recalled = new ArrayList<>(0);
  private long requestedId;
  private boolean requesting;
  private int sources;

  ImportedLeases(RmaEndpoint gate) {
    this.gate = gate;
  }

  public @Nullable ImportedLease get(long id) {
    return leases.get(id);
  }

  /** The peer grants a lease: on the requested window, or on the source of a message. */
  public void granted(long id, int terms, int key, long address, long size) {
    boolean answer = requesting && id == requestedId;
    ImportedLease lease = new ImportedLease(id, terms, key, address, size, !answer);
    if (size < 0
        || leases.containsKey(id)
        || (!answer && ++sources > MemorySharing.LIMIT)
        || (lease.isReadByRdma() && gate.rdma == null)) {
      throw new MalformedException("a lease that cannot be, or one too many");
    }
    if (lease.allows(MemoryWindow.MAPPED) && gate.sharing != null) {
      MemorySegment mapping = gate.sharing.map(id);
      lease.mapping = mapping != null && mapping.byteSize() >= size ? mapping : null;
    }
    leases.put(id, lease);
    requesting &= !answer;
    gate.initiator().leaseChanged(id);
  }

  /** The key of a lease in one more of the peer's domains. It may have crossed a RELEASE. */
  public void keyReceived(long id, int domain, int key) {
    ImportedLease lease = leases.get(id);
    if (lease != null) {
      lease.setKey(domain, key);
    }
  }

  public void denied(long id) {
    if (requesting && id == requestedId) {
      requesting = false;
      gate.initiator().denied(id);
    }
  }

  public void revoked(long id) {
    ImportedLease lease = leases.get(id);
    if (lease == null || lease.recalled) {
      return;
    }
    lease.recalled = true;
    if (lease.isReadByRdma()) {
      recalled.add(lease);
      gate.scheduleWrite.run();
    } else {
      forget(lease);
    }
  }

  /**
   * Makes the peer's engine send an answer, unless it already owes one for a lease. A node numbers
   * its windows upward from a random 64-bit value, so it has no window 0. False if the link is
   * full.
   */
  public boolean askForMissingWindow(PacketWriter writer) {
    return requesting || requestLease(writer, 0);
  }

  /** Asks for a lease. False if an earlier request is unanswered, or the link is full. */
  boolean requestLease(PacketWriter writer, long id) {
    if (requesting) {
      return false;
    }
    requestedId = id;
    requesting = writer.control(Frame.ATTACH, 0, 0, id, 0);
    return requesting;
  }

  /** Gives back the recalled leases that no request uses. */
  boolean write(PacketWriter writer) {
    for (int i = recalled.size() - 1; i >= 0; i--) {
      ImportedLease lease = recalled.get(i);
      if (lease.requests == 0) {
        if (!writer.control(Frame.RELEASE, 0, 0, lease.id, 0)) {
          return false;
        }
        recalled.remove(i);
        forget(lease);
      }
    }
    return true;
  }

  /** The link is closing, and takes its mappings with it. */
  void end() {
    leases.values().forEach(lease -> lease.mapping = null);
    leases.clear();
    recalled.clear();
  }

  private void forget(ImportedLease lease) {
    leases.remove(lease.id);
    sources -= lease.source ? 1 : 0;
    lease.mapping = null;
    if (lease.allows(MemoryWindow.MAPPED) && gate.sharing != null) {
      gate.sharing.unmap(lease.id);
    }
    gate.initiator().leaseChanged(lease.id);
  }
}
