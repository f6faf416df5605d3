package io.nm4j.core.protocol.rma;

import io.nm4j.core.rail.RailTerms;
import io.nm4j.core.spi.RmaOperation;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A lease that this node holds on a peer's memory. Owned by the engine. */
public final class ImportedLease {
  final long id;
  final int terms;
  final long address;
  final long size;
  final boolean source;
  @Nullable MemorySegment mapping;
  int requests;
  boolean recalled;

  /** The peer's domains for which it has given a key, as bits. */
  private int domains;

  private int[] keys = {};

  ImportedLease(long id, int terms, int key, long address, long size, boolean source) {
    this.id = id;
    this.terms = terms;
    setKey(terms >>> MemoryWindow.DOMAIN_SHIFT, key);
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

  void setKey(int domain, int key) {
    if (domain >= RailTerms.MAX_RAILS) {
      throw new MalformedException("a key for RDMA domain " + domain);
    }
    keys = Arrays.copyOf(keys, Math.max(keys.length, domain + 1));
    keys[domain] = key;
    domains |= 1 << domain;
  }

  int key(int domain) {
    return keys[domain];
  }

  /** The peer's domains through which an operation may go by RDMA, as bits. */
  int domainsFor(RmaOperation operation) {
    if (!operation.isAtomic()) {
      return isReadByRdma() ? domains : 0;
    }
    return allows(MemoryWindow.RDMA_ATOMICS) ? 1 << (terms >>> MemoryWindow.DOMAIN_SHIFT) : 0;
  }

  boolean allows(int term) {
    return (terms & term) != 0;
  }
}
