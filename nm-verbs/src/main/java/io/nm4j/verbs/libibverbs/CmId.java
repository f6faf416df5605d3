package io.nm4j.verbs.libibverbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.verbs.Device;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.Resource;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection, or a listener. Owned by the thread that uses its {@link CmChannel},
 * where the outcome of each step arrives.
 *
 * <pre>
 * active   resolveAddress, ADDR_RESOLVED, resolveRoute, ROUTE_RESOLVED, createQueuePair, connect, ESTABLISHED
 * passive  bind, listen, CONNECT_REQUEST; then on the new id: createQueuePair, accept, ESTABLISHED
 * </pre>
 */
public final class CmId implements Resource {
  private final Runnable onClose;
  private long pointer;
  private @Nullable QueuePair queuePair;

  /**
   * One end's connection parameters. It gets as many concurrent reads as both devices allow.
   *
   * @param retries how often an unacknowledged packet is resent, 0 to 7; the active end decides
   * @param rnrRetries how often the peer resends when it finds no receive here; 7 means for ever
   * @param privateData for the peer's event: at most 56 bytes to connect, 196 to accept
   */
  public record Parameters(int retries, int rnrRetries, MemorySegment privateData) {}

  CmId(long pointer, Runnable onClose) {
    this.pointer = pointer;
    this.onClose = onClose;
  }

  /** Binds to a local address. Port 0 picks a free one. */
  public void bind(InetSocketAddress local) {
    try (Arena arena = Arena.ofConfined()) {
      CmFunction.RDMA_BIND_ADDR.check(
          "bind to " + local, pointer(), SocketAddresses.write(arena, local));
    }
  }

  public void listen(int backlog) {
    CmFunction.RDMA_LISTEN.check("listen on " + localAddress(), pointer(), backlog);
  }

  /** Starts to find the device that reaches {@code remote}, and the peer's hardware address. */
  public void resolveAddress(
      @Nullable InetSocketAddress local, InetSocketAddress remote, int timeoutMillis) {
    try (Arena arena = Arena.ofConfined()) {
      CmFunction.RDMA_RESOLVE_ADDR.check(
          "resolve " + remote,
          pointer(),
          local == null ? 0 : SocketAddresses.write(arena, local),
          SocketAddresses.write(arena, remote),
          timeoutMillis);
    }
  }

  public void resolveRoute(int timeoutMillis) {
    String what = "find a route to " + remoteAddress();
    requireDevice(what);
    CmFunction.RDMA_RESOLVE_ROUTE.check(what, pointer(), timeoutMillis);
  }

  /**
   * The device, or null until a resolved or bound address names one; wildcard and loopback
   * addresses do not. Every id on a device gives the same object, which cannot be closed.
   */
  public @Nullable Device device() {
    long context = struct().get("verbs");
    return context == 0 ? null : CmDevices.of(context);
  }

  /** The device's port, or 0 while there is no device. */
  public int port() {
    return struct().getInt("port_num");
  }

  public @Nullable InetSocketAddress localAddress() {
    return address("route.addr.src_storage");
  }

  public @Nullable InetSocketAddress remoteAddress() {
    return address("route.addr.dst_storage");
  }

  /**
   * Creates the connection's queue pair, in a domain of {@link #device}. Receives can be posted at
   * once, and the library makes its other state changes. Closing it counts as a use of the channel.
   */
  public QueuePair createQueuePair(ProtectionDomain domain, QueuePairSpec spec) {
    requireDevice("create a queue pair");
    NativeDomain owner = (NativeDomain) domain;
    NativeQueuePair created =
        NativeQueuePair.create(
            owner,
            spec,
            (what, attributes) -> {
              CmFunction.RDMA_CREATE_QP.check(what, pointer(), owner.pointer(), attributes);
              return struct().get("qp");
            });
    // The library dereferences this pointer whenever an event arrives.
    created.whenClosed(
        () -> {
          struct().set("qp", 0);
          queuePair = null;
        });
    queuePair = owner.context.track(created);
    return created;
  }

  public void connect(Parameters parameters) {
    connectOrAccept(CmFunction.RDMA_CONNECT, "connect to ", parameters);
  }

  public void accept(Parameters parameters) {
    connectOrAccept(CmFunction.RDMA_ACCEPT, "accept ", parameters);
  }

  /** Rejects a connect request. */
  public void reject() {
    CmFunction.RDMA_REJECT.check("reject " + remoteAddress(), pointer(), 0, 0);
  }

  /** Flushes the queue pair and tells the peer. Both ends get DISCONNECTED, and both call this. */
  public void disconnect() {
    String what = "disconnect from " + remoteAddress();
    requireDevice(what);
    CmFunction.RDMA_DISCONNECT.check(what, pointer());
  }

  /** Closes the id and its queue pair. A peer is disconnected, or refused. */
  @Override
  public void close() {
    if (pointer != 0) {
      if (queuePair != null) {
        queuePair.close();
      }
      CmFunction.RDMA_DESTROY_ID.check("close a connection id", pointer);
      pointer = 0;
      onClose.run();
    }
  }

  private void connectOrAccept(CmFunction function, String verb, Parameters parameters) {
    String what = verb + remoteAddress();
    requireDevice(what);
    try (Arena arena = Arena.ofConfined()) {
      long length = parameters.privateData().byteSize();
      Struct connParam =
          Struct.allocate(arena, CmStructs.CONN_PARAM)
              .set("responder_resources", CmConstants.RDMA_MAX_RESP_RES)
              .set("initiator_depth", CmConstants.RDMA_MAX_INIT_DEPTH)
              .set("retry_count", parameters.retries())
              .set("rnr_retry_count", parameters.rnrRetries())
              .set("private_data_len", length);
      if (length > 0) {
        MemorySegment copy = arena.allocate(JAVA_BYTE, length).copyFrom(parameters.privateData());
        connParam.set("private_data", copy.address());
      }
      function.check(what, pointer(), connParam.address());
    }
  }

  /** The library dereferences the device pointer without a check. */
  private void requireDevice(String what) {
    if (struct().get("verbs") == 0) {
      throw new VerbsException(
          VerbsException.EINVAL, "cannot " + what + ": no address has been resolved");
    }
  }

  private @Nullable InetSocketAddress address(String member) {
    return SocketAddresses.read(pointer() + Layouts.offset(CmStructs.ID_HEAD, member));
  }

  private Struct struct() {
    return new Struct(CmStructs.ID_HEAD, pointer());
  }

  private long pointer() {
    return Handle.requireOpen(pointer, "the connection id");
  }
}
