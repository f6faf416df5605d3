package io.nm4j.benchmarks.nullhca;

import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SendList;

/** A list of sends or of receives, with one buffer each. */
final class NullWorkRequests implements SendList, ReceiveList {
  /** A bit added to {@link SendList}'s flags: the request consumes one of the peer's receives. */
  static final int IS_SEND = 1 << 30;

  /** In place of an immediate value. */
  static final long NO_IMMEDIATE = Long.MIN_VALUE;

  final long[] immediates;
  final long[] ids;
  final long[] addresses;
  final int[] lengths;
  final int[] flags;
  private int size;

  NullWorkRequests(int capacity) {
    immediates = new long[capacity];
    ids = new long[capacity];
    addresses = new long[capacity];
    lengths = new int[capacity];
    flags = new int[capacity];
  }

  @Override
  public NullWorkRequests add(long id) {
    ids[size++] = id;
    return this;
  }

  @Override
  public NullWorkRequests add(Opcode opcode, long id, int requestFlags) {
    flags[size] =
        opcode == Opcode.SEND || opcode == Opcode.SEND_WITH_IMMEDIATE
            ? requestFlags | IS_SEND
            : requestFlags;
    immediates[size] = NO_IMMEDIATE;
    lengths[size] = 0;
    return add(id);
  }

  @Override
  public NullWorkRequests buffer(long address, int length, int localKey) {
    addresses[size - 1] = address;
    lengths[size - 1] = length;
    return this;
  }

  @Override
  public NullWorkRequests flag(int more) {
    flags[size - 1] |= more;
    return this;
  }

  @Override
  public NullWorkRequests immediate(int value) {
    immediates[size - 1] = value;
    return this;
  }

  @Override
  public NullWorkRequests remote(long address, int remoteKey) {
    return this;
  }

  @Override
  public NullWorkRequests operands(long operand, long swap) {
    return this;
  }

  @Override
  public NullWorkRequests to(AddressHandle port, int queuePair, int queueKey) {
    return this;
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public int capacity() {
    return ids.length;
  }

  @Override
  public void clear() {
    size = 0;
  }
}
