package io.nm4j.disni;

import com.ibm.disni.RdmaEndpoint;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.SVCPostRecv;
import com.ibm.disni.verbs.SVCPostSend;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The registered memory of a {@link ReactiveEndpoint}, with a prepared request for each slot. A
 * slot belongs to one thread, or to the device, at a time.
 *
 * <pre>
 * memory      | receive 0 | ... | receive depth-1 | send 0 | ... | send depth-1 |
 * request id  | 0x6e6d (16 bits) | 0 receive, 1 send (16 bits) | slot (32 bits) |
 * </pre>
 */
final class MessageSlots {
  private static final long RECEIVE = 0x6e6d_0000L;
  private static final long SEND = 0x6e6d_0001L;

  private final int slotBytes;
  private final SVCPostRecv[] receives;
  private final SVCPostSend[] sends;
  private ByteBuffer memory = ByteBuffer.allocate(0);
  private @Nullable IbvMr region;

  MessageSlots(int depth, int slotBytes) {
    if (slotBytes < 1 || 2L * depth * slotBytes > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "maxMessageBytes is %d; at depth %d it must be from 1 to %d"
              .formatted(slotBytes, depth, Integer.MAX_VALUE / 2 / depth));
    }
    this.slotBytes = slotBytes;
    receives = new SVCPostRecv[depth];
    sends = new SVCPostSend[depth];
  }

  static boolean isReceive(long id) {
    return id >>> Integer.SIZE == RECEIVE;
  }

  static boolean isSend(long id) {
    return id >>> Integer.SIZE == SEND;
  }

  static int index(long id) {
    return (int) id;
  }

  /** Why a completion means that the connection broke, or null if it does not. */
  static @Nullable IOException failure(IbvWC completion, boolean flushExpected) {
    if (completion.getStatus() == 0) {
      return null;
    }
    IbvWC.IbvWcStatus status = IbvWC.IbvWcStatus.valueOf(completion.getStatus());
    if (flushExpected && status == IbvWC.IbvWcStatus.IBV_WC_WR_FLUSH_ERR) {
      return null;
    }
    String reason =
        switch (status) {
          case IBV_WC_LOC_LEN_ERR -> "the peer sent more than maxMessageBytes";
          case IBV_WC_REM_INV_REQ_ERR -> "the peer refused a request, perhaps as too long";
          case IBV_WC_RETRY_EXC_ERR -> "the peer does not answer";
          case IBV_WC_RNR_RETRY_EXC_ERR ->
              "the peer had no receive posted; with rnr_retry_count 7 there, sends would wait";
          case IBV_WC_WR_FLUSH_ERR -> "the queue pair stopped";
          default -> "a request failed";
        };
    return new IOException("the connection broke: %s (%s)".formatted(reason, status));
  }

  int depth() {
    return receives.length;
  }

  synchronized void register(RdmaEndpoint endpoint) throws IOException {
    memory = ByteBuffer.allocateDirect(2 * depth() * slotBytes);
    // Not the endpoint's access flags, which would let the peer read and write here.
    IbvMr registered =
        endpoint.getPd().regMr(memory, IbvMr.IBV_ACCESS_LOCAL_WRITE).execute().free().getMr();
    region = registered;
    for (int slot = 0; slot < depth(); slot++) {
      IbvRecvWR receive = new IbvRecvWR();
      receive.setWr_id(RECEIVE << Integer.SIZE | slot);
      receive.setSg_list(buffer(registered, slot));
      receives[slot] = endpoint.postRecv(List.of(receive));

      IbvSendWR send = new IbvSendWR();
      send.setWr_id(SEND << Integer.SIZE | slot);
      send.setOpcode(IbvSendWR.IBV_WR_SEND);
      send.setSend_flags(IbvSendWR.IBV_SEND_SIGNALED);
      send.setSg_list(buffer(registered, depth() + slot));
      sends[slot] = endpoint.postSend(List.of(send));
    }
  }

  synchronized void deregister() throws IOException {
    if (region != null) {
      region.deregMr().execute().free();
      region = null;
    }
  }

  void postReceive(int slot) throws IOException {
    receives[slot].execute();
  }

  byte[] read(IbvWC completion) {
    // A write with immediate uses up a receive, but its bytes are elsewhere.
    boolean plain = completion.getOpcode() == IbvWC.IbvWcOpcode.IBV_WC_RECV.getOpcode();
    byte[] message = new byte[plain ? completion.getByte_len() : 0];
    memory.get(index(completion.getWr_id()) * slotBytes, message);
    return message;
  }

  void postSend(int slot, byte[] message) throws IOException {
    memory.put((depth() + slot) * slotBytes, message);
    sends[slot].getWrMod(0).getSgeMod(0).setLength(message.length);
    sends[slot].execute();
  }

  @SuppressWarnings({"JdkObsolete", "NonApiType"}) // DiSNI takes no other list.
  private LinkedList<IbvSge> buffer(IbvMr registered, int position) {
    IbvSge buffer = new IbvSge();
    buffer.setAddr(registered.getAddr() + (long) position * slotBytes);
    buffer.setLength(slotBytes);
    buffer.setLkey(registered.getLkey());
    return new LinkedList<>(List.of(buffer));
  }
}
