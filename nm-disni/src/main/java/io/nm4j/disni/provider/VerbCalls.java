package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaVerbs;
import com.ibm.disni.verbs.SVCDeregMr;
import com.ibm.disni.verbs.SVCPollCq;
import com.ibm.disni.verbs.SVCPostRecv;
import com.ibm.disni.verbs.SVCPostSend;
import com.ibm.disni.verbs.SVCRegMr;
import com.ibm.disni.verbs.SVCReqNotify;
import io.nm4j.ffi.Native;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Implements DiSNI's verbs calls by delegation. Safe for any thread. */
final class VerbCalls extends RdmaVerbs {
  private static final int NO_ON_DEMAND_PAGING = -1;

  @Override
  public IbvPd allocPd(IbvContext context) throws IOException {
    return new PdAdapter((DeviceContext) context);
  }

  @Override
  public IbvCompChannel createCompChannel(IbvContext context) throws IOException {
    DeviceContext owner = (DeviceContext) context;
    return new CompChannelAdapter(
        owner, VerbsLock.get(owner.lock, owner.device::createCompletionChannel));
  }

  @Override
  public IbvCQ createCQ(
      IbvContext context, @Nullable IbvCompChannel channel, int entries, int vector)
      throws IOException {
    return new CqAdapter((DeviceContext) context, (CompChannelAdapter) channel, entries);
  }

  @Override
  public boolean getCqEvent(IbvCompChannel channel, IbvCQ queue, int timeout) throws IOException {
    return ((CompChannelAdapter) channel).await(timeout);
  }

  /** Events are acknowledged as they are read, so one that a program forgets blocks nothing. */
  @Override
  public int ackCqEvents(IbvCQ queue, int events) {
    return 0;
  }

  @Override
  public SVCRegMr regMr(IbvPd domain, ByteBuffer buffer, int access) throws IOException {
    if (!buffer.isDirect()) {
      throw new IOException("cannot register a heap buffer; use ByteBuffer.allocateDirect");
    }
    MemorySegment whole = MemorySegment.ofBuffer(buffer.duplicate().clear());
    return new StatefulCalls.Register((PdAdapter) domain, whole, access);
  }

  @Override
  public SVCRegMr regMr(IbvPd domain, long address, int length, int access) throws IOException {
    if (address <= 0 || length < 0) {
      throw new IOException("cannot register %d bytes at 0x%x".formatted(length, address));
    }
    return new StatefulCalls.Register(
        (PdAdapter) domain, Native.MEMORY.asSlice(address, length), access);
  }

  @Override
  public SVCDeregMr deregMr(IbvMr region) {
    return new StatefulCalls.Deregister((PdAdapter.Region) region);
  }

  @Override
  public int queryOdpSupport(IbvContext context) {
    return NO_ON_DEMAND_PAGING;
  }

  @Override
  public int expPrefetchMr(IbvMr region, long address, int length) throws IOException {
    throw new IOException("cannot prefetch: on-demand paging is unsupported");
  }

  @Override
  public SVCPostSend postSend(
      IbvQP queuePair, List<IbvSendWR> requests, @Nullable List<IbvSendWR> bad) throws IOException {
    return new PostSend((QpAdapter) queuePair, requests);
  }

  @Override
  public SVCPostRecv postRecv(
      IbvQP queuePair, List<IbvRecvWR> requests, @Nullable List<IbvRecvWR> bad) throws IOException {
    return new PostReceive((QpAdapter) queuePair, requests);
  }

  @Override
  public SVCPollCq pollCQ(IbvCQ queue, IbvWC[] into, int max) throws IOException {
    if (max < 1 || max > into.length) {
      throw new IOException(
          "cannot poll %d completions into an array of %d".formatted(max, into.length));
    }
    return new StatefulCalls.Poll((CqAdapter) queue, into, max);
  }

  @Override
  public SVCReqNotify reqNotifyCQ(IbvCQ queue, boolean solicitedOnly) {
    return new StatefulCalls.Arm((CqAdapter) queue, solicitedOnly);
  }

  @Override
  public int destroyCompChannel(IbvCompChannel channel) throws IOException {
    ((CompChannelAdapter) channel).destroy();
    return 0;
  }

  @Override
  public int deallocPd(IbvPd domain) throws IOException {
    ((PdAdapter) domain).destroy();
    return 0;
  }

  @Override
  public int destroyCQ(IbvCQ queue) throws IOException {
    ((CqAdapter) queue).destroy();
    return 0;
  }
}
