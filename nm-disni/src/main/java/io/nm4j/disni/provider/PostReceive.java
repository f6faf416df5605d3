package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.SVCPostRecv;
import io.nm4j.verbs.ReceiveList;
import java.io.IOException;
import java.util.List;

/** Receive requests, copied once and posted many times, by any thread, with no allocation. */
final class PostReceive extends SVCPostRecv {
  private final QpAdapter queues;
  private final Request[] requests;
  private boolean valid = true;

  PostReceive(QpAdapter queues, List<IbvRecvWR> originals) throws IOException {
    this.queues = queues;
    requests = new Request[originals.size()];
    int i = 0;
    for (IbvRecvWR original : originals) {
      requests[i++] = new Request(original, queues.capacities().receiveBuffers());
    }
  }

  @Override
  public SVCPostRecv execute() throws IOException {
    queues.post(requests);
    return this;
  }

  @Override
  public RecvWRMod getWrMod(int index) {
    return requests[index];
  }

  @Override
  public boolean isValid() {
    return valid;
  }

  @Override
  public SVCPostRecv free() {
    valid = false;
    return this;
  }

  static final class Request implements RecvWRMod {
    private final long id;
    private final SgeCopy[] buffers;

    private Request(IbvRecvWR original, int maxBuffers) throws IOException {
      id = original.getWr_id();
      buffers = SgeCopy.copyOf(original.getSg_list(), maxBuffers);
    }

    void addTo(ReceiveList list) {
      list.add(id);
      for (SgeCopy buffer : buffers) {
        list.buffer(buffer.getAddr(), buffer.getLength(), buffer.getLkey());
      }
    }

    @Override
    public long getWr_id() {
      return id;
    }
  }
}
