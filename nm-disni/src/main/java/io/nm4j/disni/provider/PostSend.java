package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.SVCPostSend;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.SendList;
import java.io.IOException;
import java.util.List;

/** Send requests, copied once and posted often with no allocation. For one thread at a time. */
final class PostSend extends SVCPostSend {
  private final QpAdapter queues;
  private final Request[] requests;
  private boolean valid = true;

  PostSend(QpAdapter queues, List<IbvSendWR> originals) throws IOException {
    this.queues = queues;
    requests = new Request[originals.size()];
    int i = 0;
    for (IbvSendWR original : originals) {
      requests[i++] = new Request(original, queues.capacities().sendBuffers());
    }
  }

  @Override
  public SVCPostSend execute() throws IOException {
    queues.post(requests);
    return this;
  }

  @Override
  public SendWRMod getWrMod(int index) {
    return requests[index];
  }

  @Override
  public boolean isValid() {
    return valid;
  }

  @Override
  public SVCPostSend free() {
    valid = false;
    return this;
  }

  private static final class Remote extends IbvSendWR.Rdma implements RdmaMod {}

  static final class Request implements SendWRMod {
    private static final Opcode[] OPCODES = Opcode.values();

    private final int opcode;
    private final SgeCopy[] buffers;
    private final Remote remote = new Remote();
    private final int immediate;
    private final long operand;
    private final long swap;
    private long id;
    private int flags;

    private Request(IbvSendWR original, int maxBuffers) throws IOException {
      opcode = original.getOpcode();
      if (opcode < 0 || opcode >= OPCODES.length) {
        throw new IOException("opcode " + opcode + " is none of IbvSendWR's");
      }
      buffers = SgeCopy.copyOf(original.getSg_list(), maxBuffers);
      id = original.getWr_id();
      flags = original.getSend_flags();
      // DiSNI takes the value in network order.
      immediate = Integer.reverseBytes(original.getImm_data());
      IbvSendWR.Atomic atomic = original.getAtomic();
      operand = atomic.getCompare_add();
      swap = atomic.getSwap();
      remote.setRemote_addr(
          isAtomic() ? atomic.getRemote_addr() : original.getRdma().getRemote_addr());
      remote.setRkey(isAtomic() ? atomic.getRkey() : original.getRdma().getRkey());
    }

    void addTo(SendList list) {
      list.add(OPCODES[opcode], id, flags)
          .immediate(immediate)
          .remote(remote.getRemote_addr(), remote.getRkey());
      if (isAtomic()) {
        list.operands(operand, swap);
      }
      for (SgeCopy buffer : buffers) {
        list.buffer(buffer.getAddr(), buffer.getLength(), buffer.getLkey());
      }
    }

    @Override
    public long getWr_id() {
      return id;
    }

    @Override
    public void setWr_id(long newId) {
      id = newId;
    }

    @Override
    public int getSend_flags() {
      return flags;
    }

    @Override
    public void setSend_flags(int newFlags) {
      flags = newFlags;
    }

    @Override
    public int getNum_sge() {
      return buffers.length;
    }

    @Override
    public int getOpcode() {
      return opcode;
    }

    @Override
    public RdmaMod getRdmaMod() {
      return remote;
    }

    @Override
    public SgeMod getSgeMod(int index) {
      return buffers[index];
    }

    private boolean isAtomic() {
      return opcode >= IbvSendWR.IBV_WR_ATOMIC_CMP_AND_SWP;
    }
  }
}
