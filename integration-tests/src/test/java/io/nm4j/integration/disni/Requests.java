package io.nm4j.integration.disni;

import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import java.util.LinkedList;
import java.util.List;

/** Work requests on a part of a region. */
final class Requests {
  private Requests() {}

  static IbvSge buffer(IbvMr region, int offset, int length) {
    IbvSge buffer = new IbvSge();
    buffer.setAddr(region.getAddr() + offset);
    buffer.setLength(length);
    buffer.setLkey(region.getLkey());
    return buffer;
  }

  @SuppressWarnings("JdkObsolete") // DiSNI takes no other list.
  static List<IbvRecvWR> receive(long id, IbvSge buffer) {
    IbvRecvWR request = new IbvRecvWR();
    request.setWr_id(id);
    request.setSg_list(new LinkedList<>(List.of(buffer)));
    return List.of(request);
  }

  static IbvSendWR signalled(int opcode, IbvSge... buffers) {
    IbvSendWR request = new IbvSendWR();
    request.setOpcode(opcode);
    request.setSend_flags(IbvSendWR.IBV_SEND_SIGNALED);
    request.getSg_list().addAll(List.of(buffers));
    return request;
  }

  static IbvSendWR remote(int opcode, IbvSge buffer, long address, int key) {
    IbvSendWR request = signalled(opcode, buffer);
    request.getRdma().setRemote_addr(address);
    request.getRdma().setRkey(key);
    return request;
  }
}
