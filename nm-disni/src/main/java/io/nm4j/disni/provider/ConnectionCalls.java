package io.nm4j.disni.provider;

import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaConnParam;
import com.ibm.disni.verbs.RdmaEventChannel;
import io.nm4j.ffi.Native;
import io.nm4j.verbs.VerbsException;
import io.nm4j.verbs.libibverbs.CmChannel;
import io.nm4j.verbs.libibverbs.CmId;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** Implements DiSNI's connection manager calls by delegation. Safe for any thread. */
final class ConnectionCalls extends RdmaCm {
  @Override
  public RdmaEventChannel createEventChannel() throws IOException {
    try {
      return new EventChannel(CmChannel.open());
    } catch (VerbsException e) {
      throw VerbsLock.toIoException(e);
    }
  }

  @Override
  public RdmaCmId createId(RdmaEventChannel channel, short portSpace) throws IOException {
    if (portSpace != RDMA_PS_TCP) {
      throw new IOException("port space 0x%x is unsupported; use RDMA_PS_TCP".formatted(portSpace));
    }
    return ((EventChannel) channel).newId();
  }

  @Override
  public IbvQP createQP(RdmaCmId id, IbvPd domain, IbvQPInitAttr attributes) throws IOException {
    return ((ConnectionId) id).createQueues((PdAdapter) domain, attributes);
  }

  @Override
  public void bindAddr(RdmaCmId id, SocketAddress address) throws IOException {
    InetSocketAddress local = inet(address);
    ((ConnectionId) id).run(raw -> raw.bind(local));
  }

  @Override
  public void listen(RdmaCmId id, int backlog) throws IOException {
    ((ConnectionId) id).run(raw -> raw.listen(backlog));
  }

  @Override
  public void resolveAddr(
      RdmaCmId id, @Nullable SocketAddress source, SocketAddress destination, int timeout)
      throws IOException {
    InetSocketAddress local = source == null ? null : inet(source);
    InetSocketAddress remote = inet(destination);
    ((ConnectionId) id)
        .step("connect to " + remote, raw -> raw.resolveAddress(local, remote, timeout));
  }

  @Override
  public void resolveRoute(RdmaCmId id, int timeout) throws IOException {
    ((ConnectionId) id).step("connect to " + getDstAddr(id), raw -> raw.resolveRoute(timeout));
  }

  @Override
  public void connect(RdmaCmId id, RdmaConnParam parameters) throws IOException {
    ((ConnectionId) id)
        .step("connect to " + getDstAddr(id), raw -> raw.connect(convert(parameters)));
  }

  @Override
  public void accept(RdmaCmId id, RdmaConnParam parameters) throws IOException {
    ((ConnectionId) id).step("accept " + getDstAddr(id), raw -> raw.accept(convert(parameters)));
  }

  @Override
  public @Nullable RdmaCmEvent getCmEvent(RdmaEventChannel channel, int timeout)
      throws IOException {
    return ((EventChannel) channel).next(timeout);
  }

  @Override
  public int ackCmEvent(RdmaCmEvent event) {
    if (event.getConnIdPriv() instanceof ConnectionId id && event.getListenIdPriv() != null) {
      id.rejectIfOrphaned();
    }
    return 0;
  }

  /** Returns an errno, since an exception would stop an endpoint from closing. */
  @Override
  public int disconnect(RdmaCmId id) throws IOException {
    try {
      ((ConnectionId) id).run(CmId::disconnect);
      return 0;
    } catch (IOException e) {
      if (e.getCause() instanceof VerbsException error) {
        return error.errno();
      }
      throw e;
    }
  }

  @Override
  public int destroyEventChannel(RdmaEventChannel channel) throws IOException {
    ((EventChannel) channel).destroy();
    return 0;
  }

  @Override
  public int destroyCmId(RdmaCmId id) throws IOException {
    ((ConnectionId) id).destroy();
    return 0;
  }

  @Override
  public int destroyQP(RdmaCmId id) throws IOException {
    ((ConnectionId) id).destroyQueues();
    return 0;
  }

  @Override
  public int destroyEp(RdmaCmId id) throws IOException {
    return destroyCmId(id);
  }

  @Override
  public @Nullable SocketAddress getSrcAddr(RdmaCmId id) {
    return ((ConnectionId) id).addresses().local();
  }

  @Override
  public @Nullable SocketAddress getDstAddr(RdmaCmId id) {
    return ((ConnectionId) id).addresses().remote();
  }

  private static InetSocketAddress inet(SocketAddress address) throws IOException {
    if (address instanceof InetSocketAddress inet) {
      return inet;
    }
    throw new IOException(address + " is not an InetSocketAddress");
  }

  private static CmId.Parameters convert(RdmaConnParam parameters) {
    long data = parameters.getPrivate_data();
    return new CmId.Parameters(
        parameters.getRetry_count(),
        parameters.getRnr_retry_count(),
        data == 0
            ? MemorySegment.NULL
            : Native.MEMORY.asSlice(data, Byte.toUnsignedInt(parameters.getPrivate_data_len())));
  }
}
