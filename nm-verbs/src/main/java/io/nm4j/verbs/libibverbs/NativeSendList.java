package io.nm4j.verbs.libibverbs;

import static io.nm4j.verbs.libibverbs.Layouts.offset;
import static io.nm4j.verbs.libibverbs.Structs.SEND_WR;

import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.SendList;

/** A chain of {@code ibv_send_wr}. */
final class NativeSendList extends RequestChain implements SendList {
  private static final long OPCODE = offset(SEND_WR, "opcode");
  private static final long FLAGS = offset(SEND_WR, "send_flags");
  private static final long IMMEDIATE = offset(SEND_WR, "imm_data");
  private static final long REMOTE_ADDRESS = offset(SEND_WR, "wr.rdma.remote_addr");
  private static final long REMOTE_KEY = offset(SEND_WR, "wr.rdma.rkey");
  private static final long ATOMIC_ADDRESS = offset(SEND_WR, "wr.atomic.remote_addr");
  private static final long ATOMIC_KEY = offset(SEND_WR, "wr.atomic.rkey");
  private static final long OPERAND = offset(SEND_WR, "wr.atomic.compare_add");
  private static final long SWAP = offset(SEND_WR, "wr.atomic.swap");
  private static final long ADDRESS_HANDLE = offset(SEND_WR, "wr.ud.ah");
  private static final long QUEUE_PAIR = offset(SEND_WR, "wr.ud.remote_qpn");
  private static final long QUEUE_KEY = offset(SEND_WR, "wr.ud.remote_qkey");

  private int flags;
  private boolean atomic;

  /** How many requests have a destination. A provider dereferences it without a check. */
  private int addressed;

  NativeSendList(int capacity, int buffersEach) {
    super(SEND_WR, capacity, buffersEach);
  }

  /** How many requests from the start of the list can be sent as datagrams. */
  int addressed() {
    return addressed;
  }

  @Override
  public SendList add(Opcode opcode, long id, int flags) {
    start(id);
    addressed = size() == 1 ? 0 : addressed;
    this.flags = flags;
    atomic = opcode == Opcode.COMPARE_AND_SWAP || opcode == Opcode.FETCH_AND_ADD;
    set(OPCODE, Constants.code(opcode));
    set(FLAGS, flags);
    return this;
  }

  @Override
  public SendList buffer(long address, int length, int localKey) {
    append(address, length, localKey);
    return this;
  }

  @Override
  public SendList flag(int more) {
    flags |= more;
    set(FLAGS, flags);
    return this;
  }

  @Override
  public SendList immediate(int value) {
    set(IMMEDIATE, Integer.reverseBytes(value));
    return this;
  }

  @Override
  public SendList remote(long address, int remoteKey) {
    set(atomic ? ATOMIC_ADDRESS : REMOTE_ADDRESS, address);
    set(atomic ? ATOMIC_KEY : REMOTE_KEY, remoteKey);
    return this;
  }

  @Override
  public SendList operands(long operand, long swap) {
    set(OPERAND, operand);
    set(SWAP, swap);
    return this;
  }

  @Override
  public SendList to(AddressHandle port, int queuePair, int queueKey) {
    set(ADDRESS_HANDLE, ((Handle) port).pointer());
    set(QUEUE_PAIR, queuePair);
    set(QUEUE_KEY, queueKey);
    addressed += addressed == size() - 1 ? 1 : 0;
    return this;
  }
}
