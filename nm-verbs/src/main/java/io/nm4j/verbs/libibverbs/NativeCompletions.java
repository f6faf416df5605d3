package io.nm4j.verbs.libibverbs;

import static io.nm4j.ffi.Native.MEMORY;
import static io.nm4j.verbs.libibverbs.Layouts.offset;
import static io.nm4j.verbs.libibverbs.Structs.WC;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;

/** An array of {@code ibv_wc}, read where the provider wrote it. */
@SuppressWarnings("ReachabilityFenceUsage") // Nothing throws between an access and its fence.
final class NativeCompletions implements Completions {
  private static final long SIZE = WC.byteSize();
  private static final long ID = offset(WC, "wr_id");
  private static final long STATUS = offset(WC, "status");
  private static final long OPCODE = offset(WC, "opcode");
  private static final long VENDOR_ERROR = offset(WC, "vendor_err");
  private static final long LENGTH = offset(WC, "byte_len");
  private static final long IMMEDIATE = offset(WC, "imm_data");
  private static final long QUEUE_PAIR = offset(WC, "qp_num");
  private static final long SOURCE_QUEUE_PAIR = offset(WC, "src_qp");
  private static final long FLAGS = offset(WC, "wc_flags");
  private static final long SOURCE_LID = offset(WC, "slid");
  private static final Status[] STATUSES = Status.values();

  final long address;
  private final MemorySegment memory;
  private final int capacity;

  NativeCompletions(int capacity) {
    this.capacity = capacity;
    memory = Arena.ofAuto().allocate(WC, capacity);
    address = memory.address();
  }

  @Override
  public int capacity() {
    return capacity;
  }

  @Override
  public long id(int index) {
    long id = MEMORY.get(JAVA_LONG_UNALIGNED, entry(index) + ID);
    Reference.reachabilityFence(memory);
    return id;
  }

  @Override
  public Status status(int index) {
    return Constants.decode(STATUSES, word(index, STATUS));
  }

  @Override
  public int queuePair(int index) {
    return word(index, QUEUE_PAIR);
  }

  @Override
  public int vendorError(int index) {
    return word(index, VENDOR_ERROR);
  }

  @Override
  public Kind kind(int index) {
    return switch (word(index, OPCODE)) {
      case Constants.IBV_WC_RECV -> Kind.RECEIVE;
      case Constants.IBV_WC_RECV_RDMA_WITH_IMM -> Kind.RECEIVE_WRITE;
      case Constants.IBV_WC_RDMA_WRITE -> Kind.WRITE;
      case Constants.IBV_WC_RDMA_READ -> Kind.READ;
      case Constants.IBV_WC_COMP_SWAP -> Kind.COMPARE_AND_SWAP;
      case Constants.IBV_WC_FETCH_ADD -> Kind.FETCH_AND_ADD;
      default -> Kind.SEND;
    };
  }

  @Override
  public int length(int index) {
    return word(index, LENGTH);
  }

  @Override
  public boolean hasImmediate(int index) {
    return (word(index, FLAGS) & Constants.IBV_WC_WITH_IMM) != 0;
  }

  @Override
  public int immediate(int index) {
    return Integer.reverseBytes(word(index, IMMEDIATE));
  }

  @Override
  public boolean hasGrh(int index) {
    return (word(index, FLAGS) & Constants.IBV_WC_GRH) != 0;
  }

  @Override
  public int sourceQueuePair(int index) {
    return word(index, SOURCE_QUEUE_PAIR);
  }

  @Override
  public int sourceLid(int index) {
    short lid = MEMORY.get(JAVA_SHORT_UNALIGNED, entry(index) + SOURCE_LID);
    Reference.reachabilityFence(memory);
    return Short.toUnsignedInt(lid);
  }

  private int word(int index, long member) {
    int word = MEMORY.get(JAVA_INT_UNALIGNED, entry(index) + member);
    Reference.reachabilityFence(memory);
    return word;
  }

  private long entry(int index) {
    return address + Objects.checkIndex(index, capacity) * SIZE;
  }
}
