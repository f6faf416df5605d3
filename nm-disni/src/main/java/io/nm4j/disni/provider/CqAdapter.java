package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvWC;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Status;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A completion queue. Safe for any thread: its lock keeps a poll from reading freed memory. */
final class CqAdapter extends IbvCQ {
  private static final int WITH_IMMEDIATE = 2;

  final CompletionQueue queue;

  private final Object lock = new Object();
  private final DeviceContext owner;
  private final @Nullable CompChannelAdapter compChannel;
  private boolean destroyed;

  CqAdapter(DeviceContext owner, @Nullable CompChannelAdapter compChannel, int entries)
      throws IOException {
    super(owner, compChannel, 0);
    this.owner = owner;
    this.compChannel = compChannel;
    queue =
        VerbsLock.get(
            owner.lock,
            () ->
                owner.device.createCompletionQueue(
                    entries, compChannel == null ? null : compChannel.channel));
    cqe = queue.capacity();
    if (compChannel != null) {
      compChannel.countQueues(1);
    }
  }

  Completions newBatch(int capacity) {
    return owner.device.newCompletions(capacity);
  }

  /** Polls into the batch, and copies that to the array. Allocates nothing. */
  int drain(Completions batch, IbvWC[] into) throws IOException {
    synchronized (lock) {
      try {
        int count = queue.poll(batch);
        for (int i = 0; i < count; i++) {
          copy(batch, i, into[i]);
        }
        return count;
      } catch (RuntimeException e) {
        throw VerbsLock.toIoException(e);
      }
    }
  }

  void arm(boolean solicitedOnly) throws IOException {
    synchronized (lock) {
      try {
        queue.arm(solicitedOnly);
      } catch (RuntimeException e) {
        throw VerbsLock.toIoException(e);
      }
    }
  }

  void destroy() throws IOException {
    synchronized (compChannel == null ? lock : compChannel.lock) {
      synchronized (lock) {
        if (destroyed) {
          return;
        }
        VerbsLock.run(owner.lock, queue::close);
        destroyed = true;
        close();
      }
      if (compChannel != null) {
        compChannel.countQueues(-1);
      }
    }
  }

  @SuppressWarnings("EnumOrdinal") // Both are in the order of the C header.
  private static void copy(Completions batch, int i, IbvWC to) {
    Status status = batch.status(i);
    boolean immediate = status == Status.SUCCESS && batch.hasImmediate(i);
    to.setWr_id(batch.id(i));
    to.setStatus(status.ordinal());
    to.setOpcode(opcode(batch.kind(i)).getOpcode());
    to.setQp_num(batch.queuePair(i));
    to.setVendor_err(batch.vendorError(i));
    to.setByte_len(status == Status.SUCCESS ? batch.length(i) : 0);
    to.setWc_flags(immediate ? WITH_IMMEDIATE : 0);
    // DiSNI leaves the value in network order.
    to.setImm_data(immediate ? Integer.reverseBytes(batch.immediate(i)) : 0);
  }

  private static IbvWC.IbvWcOpcode opcode(Completions.Kind kind) {
    return switch (kind) {
      case SEND -> IbvWC.IbvWcOpcode.IBV_WC_SEND;
      case WRITE -> IbvWC.IbvWcOpcode.IBV_WC_RDMA_WRITE;
      case READ -> IbvWC.IbvWcOpcode.IBV_WC_RDMA_READ;
      case COMPARE_AND_SWAP -> IbvWC.IbvWcOpcode.IBV_WC_COMP_SWAP;
      case FETCH_AND_ADD -> IbvWC.IbvWcOpcode.IBV_WC_FETCH_ADD;
      case RECEIVE -> IbvWC.IbvWcOpcode.IBV_WC_RECV;
      case RECEIVE_WRITE -> IbvWC.IbvWcOpcode.IBV_WC_RECV_RDMA_WITH_IMM;
    };
  }
}
