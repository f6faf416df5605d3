package io.nm4j.core.protocol.rma;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A lease that this node holds on a peer's memory. Owned by the engine. */
public final class ImportedLease {
  final long id;
  final int terms;
  final int key;
  final long address;
  final long size;
  final boolean source;
  @Nullable MemorySegment mapping;
  int requests;
  boolean recalled;

  ImportedLease(long id, int terms, int key, long address, long size, boolean source) {
    this.id = id;
    this.terms = terms;
    this.key = key;
    this.address = address;
    this.size = size;
    this.source = source;
  }

  public long id() {
    return id;
  }

  /** The peer's pages, if they are mapped here. Do not keep it beyond the current task. */
  public @Nullable MemorySegment mapping() {
    return mapping;
  }

  public boolean isReadByRdma() {
    return allows(MemoryWindow.BY_RDMA);
  }

  public boolean holds(long offset, long length) {
    return offset >= 0 && length >= 0 && offset <= size - length;
  }

  boolean allows(int term) {
    return (terms & term) != 0;
  }
}
