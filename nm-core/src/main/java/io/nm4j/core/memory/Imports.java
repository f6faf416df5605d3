package io.nm4j.core.memory;

import io.nm4j.core.driver.Sharing;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.PacketWriter;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The leases that this node holds on the memory of one gate's peer. Owned by the engine. */
public final class Imports {
  private final GateMemory gate;
  private final Long2ObjectHashMap<Import> leases = new Long2ObjectHashMap<>();
  private final List<Import> recalled = new ArrayList<>(0);
  private long asked;
  private boolean asking;
  private int sources;

  Imports(GateMemory gate) {
    this.gate = gate;
  }

  public @Nullable Import get(long id) {
    return leases.get(id);
  }

  /** A lease on the window that was asked for, or on the source of a message. */
  public void granted(long id, int terms, int key, long address, long size) {
    boolean answer = asking && id == asked;
    Import lease = new Import(id, terms, key, address, size, !answer);
    if (size < 0
        || leases.containsKey(id)
        || (!answer && ++sources > Sharing.LIMIT)
        || (lease.isReadByRdma() && gate.rdma == null)) {
      throw new MalformedException("a lease that cannot be, or one too many");
    }
    if (lease.allows(Exposure.MAPPED) && gate.sharing != null) {
      MemorySegment mapping = gate.sharing.map(id);
      lease.mapping = mapping != null && mapping.byteSize() >= size ? mapping : null;
    }
    leases.put(id, lease);
    if (answer) {
      asking = false;
      gate.accesses().leasesChanged();
    }
  }

  public void denied(long id) {
    if (asking && id == asked) {
      asking = false;
      gate.accesses().denied(id);
    }
  }

  public void revoked(long id) {
    Import lease = leases.get(id);
    if (lease == null || lease.recalled) {
      return;
    }
    lease.recalled = true;
    if (lease.isReadByRdma()) {
      recalled.add(lease);
      gate.wantsToWrite.run();
    } else {
      forget(lease);
    }
  }

  /** Asks for a lease, unless an earlier question is open. False if the link is full. */
  boolean ask(PacketWriter writer, long id) {
    if (!asking) {
      asked = id;
      asking = writer.control(Frame.ATTACH, 0, 0, id, 0);
      return asking;
    }
    return true;
  }

  /** Gives back the recalled leases that no request uses. */
  boolean write(PacketWriter writer) {
    for (int i = recalled.size() - 1; i >= 0; i--) {
      Import lease = recalled.get(i);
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

  private void forget(Import lease) {
    leases.remove(lease.id);
    sources -= lease.source ? 1 : 0;
    lease.mapping = null;
    if (lease.allows(Exposure.MAPPED) && gate.sharing != null) {
      gate.sharing.unmap(lease.id);
    }
    gate.accesses().leasesChanged();
  }
}
